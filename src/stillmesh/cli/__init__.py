"""The `stillmesh` command and its subcommands."""
