"""A reader study's accuracy, its rounds and its subgroups, in words, tables and figures."""
