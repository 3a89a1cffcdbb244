"""The on-disk format of a study: its directory layout, manifests and logs, with their readers and writers."""
