"""The part that each word plays in its post: title, prose, code, or a passage that other threads have too."""

from enum import IntEnum


class Role(IntEnum):
    title = 0
    prose = 1
    code = 2
    repeated = 3


# Those of `own_sections`, which are the first roles.
SECTIONS = 3
