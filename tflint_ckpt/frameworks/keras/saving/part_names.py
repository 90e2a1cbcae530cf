"""The activations, losses, metrics, optimizers and the like that Keras finds by itself."""

_IN_BOTH = """
    acc accuracy adadelta adafactor adagrad adam adamax adamw auc bce binaryaccuracy
    binarycrossentropy binaryfocalcrossentropy binaryiou categoricalaccuracy
    categoricalcrossentropy categoricalfocalcrossentropy categoricalhinge ce constant constraint
    cosinedecay cosinedecayrestarts cosineproximity cosinesimilarity crossentropy elu exponential
    exponentialdecay f1score falsenegatives falsepositives fbetascore ftrl gelu glorotnormal
    glorotuniform hardsigmoid henormal heuniform hinge huber huberloss identity initializer
    inversetimedecay iou kld kldivergence kullbackleiblerdivergence l1 l1l2 l2 leakyrelu
    learningrateschedule lecunnormal lecununiform linear lion logcosh logcosherror logsoftmax loss
    mae mape maxnorm mean meanabsoluteerror meanabsolutepercentageerror meaniou meanmetricwrapper
    meansquarederror meansquaredlogarithmicerror metric minmaxnorm mish mse msle nadam nonneg
    normal one onehotiou onehotmeaniou ones optimizer orthogonal orthogonalregularizer
    piecewiseconstantdecay poisson polynomialdecay precision precisionatrecall r2score randomnormal
    randomuniform recall recallatprecision regularizer relu relu6 rmsprop rootmeansquarederror selu
    sensitivityatspecificity sgd sigmoid silu softmax softmaxv2 softplus softsign
    sparsecategoricalaccuracy sparsecategoricalcrossentropy sparsetopkcategoricalaccuracy
    specificityatsensitivity squaredhinge sum swish tanh topkcategoricalaccuracy truenegatives
    truepositives truncatednormal uniform unitnorm variancescaling zero zeros
"""
_ONLY_IN = {
    2: "meanrelativeerror meantensor radialconstraint",
    3: """
    categoricalgeneralizedcrossentropy celu circle concordancecorrelation ctc dice glu hardshrink
    hardsilu hardswish hardtanh identityinitializer lamb logsigmoid lossscaleoptimizer
    multioptimizer muon optimizermap orthogonalinitializer pearsoncorrelation schedulefreeadamw
    softshrink sparsecategoricalfocalcrossentropy sparsemax sparseplus sparsesigmoid squareplus
    stft stftinitializer tanhshrink threshold tversky
    """,
}
SHORT_NAMES = frozenset({"bce", "kld", "mae", "mape", "mse", "msle"})
"""`compile` takes them, but Keras 3 exports no function under them."""


def is_built_in(name: str, keras: int) -> bool:
    """A class and its function differ only in case and underscores."""
    word = name.removeprefix("Custom>").removeprefix("legacy.").lower().replace("_", "")
    return word in _IN_BOTH.split() or word in _ONLY_IN[keras].split()
