from counting import commonest


def handler(request):
    return commonest(request.text(), int(request.query.get("top", 3)))
