"""The methods' names, apart from their code so that `profidb evaluate --help` loads no numerical library."""

METHOD_NAMES = {
    "overall": "profidb's default ranking",
    "layout": "profidb: arrangement, whatever the shapes",
    "shape": "profidb: shape vectors",
    "objects": "profidb: threshold, spectrum, then PCV",
    "laplacian": "Laplacian spectrum of the six-neighbour graph",
    "weighted-laplacian": "the same, weighted by the intersection measure",
    "hermitian": "the Hermitian spectrum as published",
    "subgraph-voting": "Laplacian spectra of neighbourhoods, which vote",
    "ren-directional": "Ren et al.: left, right, up, down",
    "ren-topological": "Ren et al.: touch, front",
    "ren-both": "Ren et al.: all six relations",
    "asymmetric": "class signatures, asymmetric (equation 6)",
    "hamming": "class signatures, Hamming distance",
    "city-block": "class signatures, city-block distance",
    "euclidean": "class signatures, Euclidean distance",
    "sqfd": "signature quadratic form distance (equation 8)",
    "sqfd-simplified": "its simplified form (equation 10)",
    "pcv": "principal component vectors (equation 7)",
    "sift": "matching SIFT keypoints",
}
