"""Sample data in every stored format, as released. Add a folder for a new format version; never edit an old one."""
