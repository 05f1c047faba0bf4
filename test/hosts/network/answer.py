"""Answers HTTP on port 80 and UDP on port 7 with its name, and echoes lines on TCP port 7."""
import socket
import sys
import threading

name = sys.argv[1].encode()


def serve(port, handle):
    server = socket.create_server(("", port))
    while True:
        connection, _ = server.accept()
        threading.Thread(target=handle, args=[connection], daemon=True).start()


def http(connection):
    with connection:
        connection.recv(65536)
        caller = connection.getpeername()[0].encode()
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + name + b" " + caller + b"\n")


def echo(connection):
    for line in connection.makefile("rb"):
        connection.sendall(name + b" " + line)


udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("", 7))
for service in [(80, http), (7, echo)]:
    threading.Thread(target=serve, args=service, daemon=True).start()
while True:
    udp.sendto(name + b"\n", udp.recvfrom(2048)[1])
