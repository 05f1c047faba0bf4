from collections import Counter


def commonest(text, count):
    return dict(Counter(text.lower().split()).most_common(count))
