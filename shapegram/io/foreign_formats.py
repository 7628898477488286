"""Formats that are not read, each with the export to use in its place."""

import re

from shapegram.errors import InputError

SHAPEFILE = "it is part of a shapefile; export the layer as GeoJSON"
BY_SUFFIX = dict.fromkeys((".shp", ".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx"), SHAPEFILE)
BY_SUFFIX |= dict.fromkeys(
    (".numbers", ".ods", ".xls"), "it is a spreadsheet; save it as xlsx, or save the sheet as CSV"
)
BY_SUFFIX |= {".docx": "it is a Word document; save its table as CSV", ".dwg": "it is a DWG drawing; save it as DXF"}
BY_MARK = {
    rb'"_via_\w+"\s*:|"shape_attributes"\s*:|\bregion_shape_attributes\b|"__VIA_PROJECT_ID__"': (
        "it is from the VGG Image Annotator (VIA); export the annotations as COCO"
    ),
    rb'"from_name"\s*:|"(?:polygon|brush|rectangle)labels"+\s*:': "it is from Label Studio; export the project as COCO",
    rb"<annotations>\s*<(?:version|meta|image|track)\b": "it is CVAT's XML; export the task as COCO 1.0",
    rb"<annotation\b[^>]*>\s*<(?:folder|filename)\b": "it is PASCAL VOC's XML; export the annotations as COCO",
}
OPENING_BYTES = 16_384


def refuse_foreign(suffix: str, content: bytes) -> None:
    if suffix in BY_SUFFIX:
        raise InputError(BY_SUFFIX[suffix])
    if suffix in ("", ".csv", ".json", ".tsv", ".xml"):
        for mark, advice in BY_MARK.items():
            if re.search(mark, content[:OPENING_BYTES]):
                raise InputError(advice)
