"""The papers that a methods paragraph may cite."""

# By the words with which the text cites them.
PAPERS = {
    "Ashwood et al., 2022": (
        "Ashwood ZC, Roy NA, Stone IR, International Brain Laboratory, Urai AE, Churchland AK, "
        "Pouget A, Pillow JW (2022). Mice alternate between discrete strategies during perceptual "
        "decision-making. Nature Neuroscience 25, 201–212. doi:10.1038/s41593-021-01007-z"
    ),
    "Cuturela et al., 2024": (
        "Cuturela LI et al. (2024). Internal states emerge early during learning of a perceptual "
        "decision-making task. bioRxiv. doi:10.1101/2024.11.30.626182"
    ),
    "Escola et al., 2011": (
        "Escola S, Fontanini A, Katz D, Paninski L (2011). Hidden Markov models for the "
        "stimulus-response relationships of multistate neural systems. Neural Computation 23, "
        "1071–1132. doi:10.1162/NECO_a_00118"
    ),
    "Lawrence et al.": (
        "Lawrence et al. Uncovering internal states with a robust shared-state multi-neuron "
        "GLM-HMM framework."
    ),
    "Mohammadi et al., 2025": (
        "Mohammadi Z et al. (2025). Identifying the factors governing internal state switches "
        "during nonstationary sensory decision-making. Nature Communications. "
        "doi:10.1038/s41467-025-66738-0"
    ),
    "Mölder et al., 2021": (
        "Mölder F et al. (2021). Sustainable data analysis with Snakemake. F1000Research 10, 33. "
        "doi:10.12688/f1000research.29032.1"
    ),
    "Roy et al., 2021": (
        "Roy NA et al. (2021). Extracting the dynamics of behavior in sensory decision-making "
        "experiments. Neuron 109, 597–610. doi:10.1016/j.neuron.2020.12.004"
    ),
}


def cited_in(text: str) -> list[str]:
    return [paper for citation, paper in PAPERS.items() if citation in text]
