"""Augmenters, detectors and their measures: arrays in and out, no Spark."""
