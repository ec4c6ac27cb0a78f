"""Labelled rows, from the hub or from a file as people save one."""
