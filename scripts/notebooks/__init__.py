"""The reader's notebooks, made from the source chapters and their stored outputs.

``source`` takes a chapter apart, ``editions`` chooses the cells, ``markdown`` rewrites their text,
and ``assemble`` joins them. ``extension`` puts them on the site, and ``working_copy`` in a folder.
``published`` says how a notebook gets the package, and ``install`` is the cell that does it.
"""
