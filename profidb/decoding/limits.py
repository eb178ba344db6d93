"""What is refused. Each limit lies above what registers and designers bring; docs/files.md lists them."""

MAX_BYTES = 256 * 2**20  # one file; an uncompressed colour A4 page at 600 dpi has 100 MiB
MAX_PIXELS = 160_000_000  # one page; A4 at 1200 dpi has 139 million
MAX_TOTAL_PIXELS = 1_200_000_000  # all pages; 32 A4 pages at 600 dpi have 1,114 million
MAX_PAGES = 32
MAX_FRAMES = 1000  # of an animation
MAX_ANIMATION_PIXELS = 400_000_000  # all frames; 190 of full HD
MAX_JPEG_SCANS = 200  # each is a pass over the whole image; encoders write about ten

MAX_SVG_BYTES = 32 * 2**20  # after unzipping and expanding entities
MAX_SVG_DEPTH = 200
MAX_SVG_ELEMENTS = 200_000  # counting each as often as references draw it
MAX_SVG_STYLE_TESTS = 2_000_000  # of a selector against an element

FREE_EXPANSION = 2**30  # bytes that any archive may unpack to
MAX_EXPANSION = 200  # times its size, beyond that
MAX_ARCHIVE_DEPTH = 3

TOO_LARGE = f"the file is larger than the limit of {MAX_BYTES // 2**20} MiB"
