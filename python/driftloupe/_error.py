"""The package's one exception."""


class DriftloupeError(Exception):
    """What is at fault, why, and what to do about it."""

    def __init__(self, subject: str, cause: str, remedy: str) -> None:
        super().__init__(subject, cause, remedy)
        self.subject, self.cause, self.remedy = subject, cause, remedy

    def __str__(self) -> str:
        return "{}: {}. {}.".format(*self.args)


def unwanted(subject: str, value: object, remedy: str) -> DriftloupeError:
    """The refusal of a value by its type."""
    cause = "is None" if value is None else f"is of type {type(value).__name__}, which is not read"
    return DriftloupeError(subject, cause, remedy)
