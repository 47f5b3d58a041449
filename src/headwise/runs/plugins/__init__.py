"""A study in another package: how it is found, its arguments, and its scores, comparison and page.

Its result holds all that is needed to show and compare it, under `plugin` in run.json. So it opens whole where the
package is not installed, and opening it runs none of that package's code.
"""
