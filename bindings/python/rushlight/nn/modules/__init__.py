"""The classes that `rushlight.nn` exports."""
