"""The dashboard: a shell around views and forms, which are built from parts."""
