"""The database: a module for each kind of thing that it keeps. Callers open the transactions."""
