"""Write the figures' font, which is matplotlib's DejaVu Sans cut down to the characters of most reports.

matplotlib parses a whole font again for each PDF, and the whole DejaVu Sans takes longer than the figure.
"""

import shutil
from pathlib import Path

import matplotlib
from fontTools import subset

SOURCE = Path(matplotlib.get_data_path(), "fonts", "ttf")
TARGET = Path(__file__).parent.parent / "pysepsis" / "data" / "fonts"
FAMILY = "DejaVu Sans Core"
CHARACTERS = (
    "".join(map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x100)])) + "–—‘’“”†‡…−≈≤≥∞→↑↓₀₁₂ΔΣαβγδκλμρστχ"
)

TARGET.mkdir(exist_ok=True)
shutil.copyfile(SOURCE / "LICENSE_DEJAVU", TARGET / "LICENSE")
for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
    # Kerning stays, in the plain table that is quick to read.
    options = subset.Options(legacy_kern=True, layout_features=[], name_IDs=["*"], notdef_outline=True)
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
    font, cutter = subset.load_font(SOURCE / name, options), subset.Subsetter(options)
    cutter.populate(text=CHARACTERS)
    cutter.subset(font)
    # The PostScript name stays, so that a drawing program edits the text in the DejaVu Sans that it has.
    for record in font["name"].names:
        if record.nameID in (1, 16):
            record.string = FAMILY
    subset.save_font(font, TARGET / name, options)
