"""Croissant 1.0 metadata: a record set for each table that has rows.

The records come from the Parquet files. Readers of JSONL guess types, and take `007` for 7.
"""

import re
from typing import Any

import pyarrow as pa

from annotation.formats.release import citation, layout
from annotation.formats.release.layout import Manifest

Node = dict[str, Any]

_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileObject", "fileProperty"),
    *("fileSet", "format", "includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField"),
    *("path", "recordSet", "references", "regex", "repeated", "replace", "samplingRate"),
    *("separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_TYPES = {"string": "sc:Text", "int64": "sc:Integer", "double": "sc:Float", "bool": "sc:Boolean"}


def describe(manifest: Manifest, schemas: dict[str, pa.Schema], sums: dict[str, str]) -> Node:
    tables = [name for name, rows in layout.sizes(manifest).items() if rows]
    facts = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": manifest["slug"],
        "alternateName": manifest["name"],
        "description": manifest["description"] or f"{manifest['name']}: labeled texts.",
        "version": manifest["version"],
        "license": manifest["license"]["url"] or manifest["license"]["name"],
        "url": manifest["homepage"],
        "inLanguage": manifest["languages"],
        "dateModified": manifest["as_of"],
        "creator": [
            {
                "@type": "sc:Organization" if "name" in author else "sc:Person",
                "name": citation.plain_name(author),
            }
            for author in citation.authors(manifest)
        ],
        "citeAs": citation.bibtex(manifest),
        "rai:dataCollection": manifest["source"],
        "rai:dataUseCases": manifest["purpose"],
        "rai:dataLimitations": manifest["limits"],
        "distribution": [_file(name, sums[name]) for name in tables],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": name,
                "name": name,
                "field": _fields(name, name, list(schemas[name]), []),
            }
            for name in tables
        ],
    }
    return {name: value for name, value in facts.items() if value}


def _file(table: str, sha256: str) -> Node:
    return {
        "@type": "cr:FileObject",
        "@id": f"{table}.parquet",
        "name": f"{table}.parquet",
        "contentUrl": layout.parquet_of(layout.TABLES[table]),
        "encodingFormat": "application/x-parquet",
        "sha256": sha256,
    }


def _fields(table: str, parent: str, fields: list[pa.Field], path: list[str]) -> list[Node]:
    """A struct's members become fields of their own, and those of a list's structs subfields."""
    nodes: list[Node] = []
    taken: set[str] = set()
    for field in fields:
        name = re.sub(r"[^A-Za-z0-9_-]", "_", field.name)[:60]
        while name in taken:
            name += "_"
        taken.add(name)
        key, steps, inner = f"{parent}/{name}", [*path, field.name], field.type
        if pa.types.is_struct(inner):
            nodes += _fields(table, key, list(inner), steps)
            continue
        node: Node = {"@type": "cr:Field", "@id": key, "name": key, "description": field.name}
        while pa.types.is_list(inner):
            node["repeated"], inner = True, inner.value_type
        if pa.types.is_struct(inner):
            node["subField"] = _fields(table, key, list(inner), steps)
        else:
            node |= {"dataType": _TYPES[str(inner)], "source": _source(table, steps)}
        nodes.append(node)
    return nodes


def _source(table: str, steps: list[str]) -> Node:
    source: Node = {"fileObject": {"@id": f"{table}.parquet"}, "extract": {"column": steps[0]}}
    if inner := [re.sub(r"['\\]", r"\\\g<0>", step) for step in steps[1:]]:
        source["transform"] = [{"jsonPath": f"'{step}'"} for step in inner]
    return source
