"""The HTTP service: routes, the store, the job table, settings, the command line and the web page."""
