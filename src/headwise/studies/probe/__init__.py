"""How much of the tree do all heads hold together? (Clark et al. 2019; Quiñones 2021, 3.1.2 and chapter 7.)"""
