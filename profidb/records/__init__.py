"""Importing a trademark office's register.

`stream` cuts XML files into elements, and the module of each format (`st66`, `st96`, `uspto`) turns an
element into a `Record`. `importer` stores the records, and `pictures` then joins the picture files to them.
"""
