"""The operators of standard ONNX, in the notation of `notation.py`."""

CONSTANT_OP = "Constant"  # MindIR has it too, and every constant of a store has this type

_STANDARD = """
PRODUCT
  MatMul Gemm (weight...) flops=matmul
  MatMulInteger (weight*2 scale...) flops=matmul
  QLinearMatMul (weight scale*2 weight scale...) flops=matmul:0,3
  GroupedMatMul (weight*2 setting weight) flops=linear
  Einsum (weight...) flops=einsum
  Attention (weight*3 setting state*2 setting) flops=onnx_attention:4
  LinearAttention (weight*3 state) flops=linear_attention
  RNN GRU (data weight*3 setting state) flops=rows:1,2
  LSTM (data weight*3 setting state*2 weight) flops=rows:1,2
CONVOLUTION
  Conv (data weight...) flops=convolution
  ConvInteger (data weight scale...) flops=convolution
  DeformConv (data weight data weight) flops=convolution
  QLinearConv (data scale*2 weight scale*4 weight) flops=convolution:3
  ConvTranspose (data weight...) flops=transposed
  CausalConvWithState (data weight*2 state) flops=convolution
REDUCTION
  ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
    ReduceSumSquare CumProd CumSum TopK (data setting)
  ArgMax ArgMin LogCumSumExp
NORMALISATION
  BatchNormalization (data weight*2 statistic*2)
  GroupNormalization InstanceNormalization LayerNormalization RMSNormalization (data weight...)
  Hardmax LogSoftmax Softmax LpNormalization LRN MeanVarianceNormalization
POOLING
  AveragePool LpPool MaxPool GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample
  MaxRoiPool MaxUnpool Resize RoiAlign Upsample (data setting...)
LOSS
  NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss (data setting...)
ELEMENTWISE
  Add () sum commutes commonplace
  Sum () sum commutes variadic
  Mul () commutes commonplace
  Sub Div Neg () commonplace
  And Or Xor BitwiseAnd BitwiseOr BitwiseXor Mean () commutes
  Max Min () commutes selects
  Where (setting) selects commonplace
  Equal () compares commutes commonplace
  Greater Less () compares commonplace
  GreaterOrEqual LessOrEqual () compares
  Abs Acos Acosh Asin Asinh Atan Atanh BitShift BitwiseNot Ceil Cos Cosh Erf Exp Expm1 Floor IsInf
  IsNaN Log Log1p Mod Not Reciprocal Round Sign Sin Sinh Sqrt Tan Tanh
  Celu Elu GeGLU Gelu HardSigmoid HardSwish LeakyRelu Mish Relu Selu Shrink Sigmoid Softplus
  Softsign SwiGLU Swish ThresholdedRelu
  PRelu (data weight)
  Clip Pow RotaryEmbedding Trilu (data setting...)
  Dropout (data setting...) random
CAST
  Cast () commonplace
  CastLike
  QuantizeLinear (data scale...) quantises
  DynamicQuantizeLinear () quantises
  DequantizeLinear (data scale...) dequantises
  DequantizePacked () dequantises
  Pack Unpack (data setting)
VIEW
  Identity () identity silent
  Reshape Squeeze Unsqueeze (data setting) commonplace
  BitCast Flatten Optional OptionalGetElement
COPY
  Transpose () transpose commonplace
  Tile (data setting...) commonplace
  Gather (weight setting)
  CenterCropPad Col2Im Compress Expand GatherElements GatherND Pad ReverseSequence Slice Split
    SplitToSequence SequenceAt SequenceErase (data setting...)
  Concat ConcatFromSequence DepthToSpace SpaceToDepth SequenceConstruct
  Scatter ScatterElements ScatterND (data setting)
  SequenceInsert (data data setting)
  TensorScatter (state data setting)
SIZE
  Shape () shape_only commonplace
  Size SequenceLength OptionalHasElement () shape_only
FILL
  Constant ConstantOfShape OneHot Range SequenceEmpty BlackmanWindow
    HammingWindow HannWindow MelWeightMatrix (setting...)
  EyeLike () shape_only
  RandomNormal RandomUniform Bernoulli Multinomial () random
  RandomNormalLike RandomUniformLike () shape_only random
CONTROL
  If (setting) branches
  Loop (setting*2)
  Scan SequenceMap
OTHER
  AffineGrid DFT STFT (data setting...)
  NonMaxSuppression (data*2 setting...)
  Det NonZero Unique ImageDecoder
  RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer
"""

_MACHINE_LEARNING = """
PRODUCT
  LinearClassifier LinearRegressor SVMClassifier SVMRegressor () flops=coefficients
NORMALISATION
  Normalizer
ELEMENTWISE
  Binarizer CategoryMapper Imputer LabelEncoder Scaler
COPY
  ArrayFeatureExtractor (data setting)
  FeatureVectorizer
OTHER
  CastMap DictVectorizer OneHotEncoder ZipMap
  TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor
"""

_PREVIEW = """
PRODUCT
  FlexAttention (weight*3) takes_bodies flops=attention
OTHER
  training.Adagrad training.Adam training.Momentum (setting*2)  # return new values, and write none
UNKNOWN
  training.Gradient  # stands for a whole backward pass
"""

TYPES = {"": _STANDARD, "ai.onnx.ml.": _MACHINE_LEARNING, "ai.onnx.preview.": _PREVIEW}
