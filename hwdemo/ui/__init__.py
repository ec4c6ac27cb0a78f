"""The page. Panels and charts are plain functions of a record."""
