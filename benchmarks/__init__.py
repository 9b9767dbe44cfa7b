"""Times Cutline beside its peers. Run `make bench` on an otherwise idle Linux machine."""
