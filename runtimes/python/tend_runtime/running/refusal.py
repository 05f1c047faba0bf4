class Refusal(Exception):
    """A request that is turned down, in words that its sender may read."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
