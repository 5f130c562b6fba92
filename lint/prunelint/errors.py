"""The exception for bad usage or input, which is shown without a traceback."""


class InputError(Exception):
    """Bad usage or input: exit status 2, with the cause and the next step."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(f"{cause}\n{next_step}")
        self.cause = cause
        self.next_step = next_step
