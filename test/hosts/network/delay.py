"""Joins two devices like a long cable, for a kernel without netem: delay.py ONE OTHER SECONDS"""
import collections
import select
import socket
import sys
import time

SOL_PACKET, PACKET_VNET_HDR, PACKET_IGNORE_OUTGOING, EVERY_PROTOCOL = 263, 15, 23, 3


def tap(device):
    end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    # With this header a frame keeps the checksum that is yet to be worked out.
    end.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    end.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
    end.bind((device, EVERY_PROTOCOL))
    return end


one, other, delay = tap(sys.argv[1]), tap(sys.argv[2]), float(sys.argv[3])
far_end = {one: other, other: one}
under_way = collections.deque(maxlen=10_000)
give_up_at = time.monotonic() + 120
while time.monotonic() < give_up_at:
    wait = max(0, under_way[0][0] - time.monotonic()) if under_way else 1
    for end in select.select(far_end, [], [], wait)[0]:
        under_way.append((time.monotonic() + delay, far_end[end], end.recv(1 << 17)))
    while under_way and under_way[0][0] <= time.monotonic():
        _, end, frame = under_way.popleft()
        end.send(frame)
