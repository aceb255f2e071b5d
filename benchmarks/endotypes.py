"""Consensus clustering beside ConsensusClusterPlus, validity beside fpc, and enrichment beside limma."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Measurement, best_time, r_time
from sklearn.metrics import adjusted_rand_score

from pysepsis.endotypes.consensus import ALGORITHMS, consensus_cluster
from pysepsis.endotypes.distances import euclidean_distances
from pysepsis.endotypes.validity import Geometry
from pysepsis.genes.ontology import gene_ontology
from pysepsis.workflows.enrichment import enrich_genes

_READ = "x <- t(as.matrix(read.table(args[1])))"
_PEER = """
    pdf(NULL)
    found <- suppressMessages(ConsensusClusterPlus::ConsensusClusterPlus(
      x, maxK = 6, reps = 100, clusterAlg = args[2], distance = "euclidean", seed = 1
    ))
    writeLines(as.character(found[[3]]$consensusClass), args[3])
"""


def measurements() -> Iterator[Measurement]:
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 700, p=[0.45, 0.35, 0.2])
    values = rng.normal(size=(700, 500)) + 0.4 * rng.normal(size=(3, 500))[truth]
    with tempfile.TemporaryDirectory() as folder:
        data, labels = Path(folder, "values.txt"), Path(folder, "labels.txt")
        np.savetxt(data, values)
        for algorithm, name in ALGORITHMS.items():
            ours = partial(consensus_cluster, values, algorithm=algorithm, resamples=100, jobs=1)
            found = ours().labels[3]
            theirs = r_time(_READ, _PEER, data, {"kmeans": "km"}.get(algorithm, algorithm), labels)
            rand = adjusted_rand_score(found, np.loadtxt(labels))
            size = f"700 × 500, K 2 to 6, 100 resamples, one core; adjusted Rand with the peer {rand:.3f}"
            yield Measurement(f"Consensus {name}", size, best_time(ours), "ConsensusClusterPlus", theirs)
        yield Measurement(
            "Cluster validity measures",
            "700 × 500; the peer without its slow G2",
            best_time(lambda: Geometry(euclidean_distances(values)).measures(truth)),
            "fpc",
            r_time(
                f"{_READ}; k <- scan(args[2])", "fpc::cluster.stats(dist(t(x)), k, G3 = TRUE)", data, labels
            ),
        )
        yield _enrichment(Path(folder))


def _enrichment(folder: Path) -> Measurement:
    sets = gene_ontology().propagated
    terms, genes = sets.members.nonzero()
    pairs = pd.DataFrame({"gene": sets.genes[genes], "term": sets.names.index[terms]})
    pairs.to_csv(folder / "go.csv", index=False)
    measured = sets.genes.tolist()
    # Without `pathway.names`, kegga would download KEGG's.
    setup = """
        library(limma); go <- read.csv(args[1]); all <- unique(go$gene); some <- all[seq(1, 15000, 50)]
        names <- data.frame(id = unique(go$term), name = unique(go$term))
    """
    job = "kegga(some, universe = all, gene.pathway = go, pathway.names = names)"
    peer = r_time(setup, job, folder / "go.csv")
    ours = best_time(lambda: enrich_genes(measured[:15000:50], measured))
    return Measurement("GO enrichment", f"300 of {len(measured):,} genes", ours, "limma::kegga", peer)
