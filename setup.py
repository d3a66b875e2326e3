"""The rest is in setup.cfg, which cannot add a package from another folder to those that it finds."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["nerwin*"]), "nerwin.presets"])
