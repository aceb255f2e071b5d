"""A list's edges in STRING against 9,999 random sets of like degrees, beside igraph."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Measurement, best_time, r_time, reference_data

from pysepsis.io.networks import read_network
from pysepsis.workflows.network import analyze_network

_SETUP = "library(igraph); library(data.table)"
_READ = "g <- simplify(graph_from_data_frame(fread(cmd = paste('gzip -dc', args[1]))[, 1:2], FALSE))"
_DRAWS = """class <- floor(log(degree(g), 1.2)); pools <- split(seq_along(class), class)
wanted <- table(class[sample(length(class), as.integer(args[2]))])
draw <- function() unlist(Map(function(p, n) p[sample.int(length(p), n)], pools[names(wanted)], wanted))"""


def measurements() -> Iterator[Measurement]:
    path = reference_data() / "annotation" / "string_v10.5_score900.tsv.gz"
    genes = np.random.default_rng(0).permutation(read_network(path).genes).tolist()
    reading = r_time(_SETUP, _READ, path)
    for count in (25, 2000):
        ours = best_time(partial(analyze_network, genes[:count], path))
        loop = "replicate(100, ecount(induced_subgraph(g, draw())))"
        peer = reading + r_time(f"{_SETUP}; {_READ}; {_DRAWS}", loop, path, count) * 9999 / 100
        job = "Read a network, test its edges and cluster it"
        yield Measurement(job, f"{count:,} genes", ours, "igraph without clusters, scaled", peer)
