"""The names of the parallel treebanks, for simulated atlases."""

from headwise.corpora.named.ud_treebanks import matching

PUD = [name.variant for name in matching("ud:*-PUD")]
