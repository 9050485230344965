"""The closed form, for games that are one inequality.

The smallest prime is that of Willot, Destercke and Belahcene, "Explaining robust classification through
prime implicants" (SUM 2022). Listing with polynomial delay follows Marques-Silva et al. (NeurIPS 2020).
"""
