"""Helpers for the tests that reach into our BERTs."""

from hwdemo.core import Input
from hwdemo.core.draws import generators
from hwdemo.models.classifier import Classifier
from hwdemo.models.inference import for_inference


def classifier_of(network, precision, **settings):
    return Classifier(for_inference(lambda: network, precision), settings)


def pack(network, texts, device="cpu"):
    inputs = (Input(text) if isinstance(text, str) else text for text in texts)
    return network.tokenizer.batch(list(map(network.tokenizer.encode, inputs)), device)


def score(classifier, texts, seed=0):
    inputs = [Input(text) for text in texts]
    return classifier.fresh()(inputs, generators(seed, "predict", inputs))
