"""What a manifest's columns are called."""

import re
import unicodedata
from functools import lru_cache

# In order of preference; any that is not chosen is ordinary metadata.
FILE_FIELDS = (
    *("file", "path", "file_path", "filepath", "filename", "file_name"),
    *("image_path", "image_file", "image_filename", "image_name", "image", "logo", "picture"),
)
KEY_FIELDS = ("key", "id")
CLASS_FIELDS = ("class", "classes", "classe", "klasse", "klassen", "clase", "clases")  # Nice's, or any labels

# profidb._usual_name in schema/current/31_values.sql knows the same names.
_FILLER = (
    r"(?:class(?:ifications?|ificazione|es|e|i)?|clas(?:es?|ificaci.n)|(?:bild)?klass(?:en?|ifikation)"
    r"|codes?|numbers?|n[or]|d[ei]|e?s|int(?:l|ernational)?|[0-9_])"
)
_CODE_NAMES = {
    "vienna": r"vienn[ae]|viena|wien(?:er)?|vcl|cfe",
    "nice": r"nice|nizz?a|ncl|int(?:l|ernational)?_*class",
    "us_design": r"us(?:pto)?_*design(?:_*search)?|design_*search",
}
CODE_FIELDS = tuple(_CODE_NAMES)
_LONGEST_CODE_NAME = 60


@lru_cache(maxsize=1024)  # each JSON record repeats its names
def field_name(heading: str) -> str:
    """`Filing Date` is `filing_date`, and `Nice Classes` is `nice`."""
    name = re.sub(r"[\s!-/:-@\[-`{-~\ufeff]+", "_", unicodedata.normalize("NFC", heading).lower()).strip("_")
    if len(name) <= _LONGEST_CODE_NAME:
        for field, names in _CODE_NAMES.items():
            if re.search(names, name) and re.fullmatch(f"(?:{names}|{_FILLER})+", name):
                return field
    return name
