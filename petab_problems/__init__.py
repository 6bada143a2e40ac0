"""The systems of the two papers, as PEtab problems."""

from pathlib import Path

ROOT = Path(__file__).parent

SOURCES = {
    "hog": "HOG pathway in yeast. Schaber et al. 2012, doi:10.1038/msb.2012.53",
    "jakstat": "JAK-STAT signalling. Swameye et al. 2003, doi:10.1073/pnas.0237333100",
    "epor": "Epo receptor. Becker et al. 2010, doi:10.1126/science.1184913",
    "pinene": "Alpha-pinene. Fuguitt and Hawkins 1947, doi:10.1021/ja01194a047",
    "gprotein": "G protein cycle in yeast. Yi et al. 2003, doi:10.1073/pnas.1834247100",
    "uvb": "UV-B signalling in Arabidopsis. Ouyang et al. 2014, doi:10.1073/pnas.1412050111",
    "dream6": "DREAM6 gene network. Meyer et al. 2014, doi:10.1186/1752-0509-8-13",
    "motifs": "Network motifs. Milo et al. 2002, doi:10.1126/science.298.5594.824",
}


def problems() -> dict[str, Path]:
    """Names such as `hog/full`, and their YAML files."""
    return {
        f"{system}/{path.stem}": path
        for system in SOURCES
        for path in sorted((ROOT / system).glob("*.yaml"))
    }
