"""What a command has printed."""


class Transcript:
    def __init__(self) -> None:
        self.lines: list[tuple[str, str]] = []
        """Each is the name of a stream in `sys`, and the text for it."""
        self.is_whole = False
        """Set by a command that does nothing but print."""
