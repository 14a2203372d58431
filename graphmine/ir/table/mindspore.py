"""MindSpore's primitives, of 1.x and 2.x, in the notation of `notation.py`.

From 2.x on, most attributes are inputs that follow the operands. An operator with a side effect
takes a state as its last input.
"""

CALL = "Call"  # the type that graphmine gives to MindSpore's calls
FIRST_STATES = ("U", "IO")  # the constants from which chains of `UpdateState` start
PYTHON_FALLBACKS = frozenset({"PyExecute", "PyInterpret"})  # run what MindSpore could not compile
NO_DATA = frozenset({"none", "function", "umonad", "iomonad", "monad"})  # types that take no room

_PRIMITIVES = """
PRODUCT
  MatMul MatMulV2 MatMulExt BatchMatMul BatchMatMulV2 BatchMatMulExt
    (weight*2 setting...) flops=matmul
  Mm Mv Dot Vdot FusedMatMulBiasAdd MatMulBiasAddRelu (weight...) flops=matmul
  QuantBatchMatmul (weight*2 scale*2 weight scale setting...) flops=matmul
  WeightQuantBatchMatmul (weight*2 scale*4 weight setting...) flops=matmul
  QuantMatmul (weight*2 scale*3 weight setting...) flops=matmul
  Addmm Addmv Baddbmm (weight*3 setting...) flops=matmul:1,2
  InplaceAddmm (written weight*2 setting...) flops=matmul:1,2
  Addbmm (weight*3 setting...) flops=addbmm
  Dense (weight...) flops=linear
  Einsum (weight...) flops=einsum
  EinsumExt (setting weight...) flops=einsum:1
  AllGatherMatmul (weight*2 setting*2 weight setting...) flops=gathered
  MatmulReduceScatter (weight*2 setting*3 weight setting...) flops=projection
  MatmulAllReduceAddRmsNorm (weight*3 data weight setting...) flops=projection
  TransposeBatchMatmulTranspose (weight*2 setting...) flops=permuted
  InplaceMatmulAdd (weight*2 written) flops=accumulated
  InplaceGroupedMatmulAdd (weight*2 setting written) flops=projection
  Gmm GmmV2 (weight*3 setting...) flops=grouped_lists
  GroupedMatmul GroupedMatmulV2 GroupedMatmulV4 (weight*3 scale*4 setting...) flops=grouped_lists
  FFN FFNExt (data weight*2 setting weight*2 scale*8 setting...) flops=feed_forward
  CSRMM CSRMV SparseAddmm Sspaddmm SparseMatrixMatMul SparseMatrixSparseMatMul
    SparseTensorDenseMatmul MatrixExp () flops=data
  CusBatchMatMul CusMatMulCube () flops=matmul
  DSDMatmul MatmulDDS CusMatMulCubeDenseLeft CusMatMulCubeDenseRight
    CusMatMulCubeFraczLeftCast CusMatMulCubeFraczRightMul TridiagonalMatMul MlaPreprocess
    LightningIndexer () flops=none
  MatrixPower () flops=power
  FlashAttentionScore (weight*3 setting...) flops=flash_attention
  PromptFlashAttention (weight*3 setting...) flops=flash_attention:16
  IncreFlashAttention (weight*3 setting...) flops=flash_attention:16,4,13
  FusedInferAttentionScore (weight*3 setting...) flops=flash_attention:28,6,14,21
  SparseFlashAttention (weight*3 setting...) flops=data
  SpeedFusionAttention (weight*3 setting*2 seed*2 setting...) flops=flash_attention:4
  PagedAttention PagedAttentionMask (weight state*2 setting*2 scale*2 setting...) flops=data
  NsaCompressAttention NsaSelectAttention () flops=data
  LSTM (data state*2 weight) flops=flat_recurrence:4
  LSTMV2 (data state*2 weight setting) flops=flat_recurrence:4
  CudnnGRU GRUV2 (data state weight setting) flops=flat_recurrence:3
  BasicLSTMCell (data state*2 weight*2) flops=rows:3
  DynamicRNN (data weight*2 setting state*2) flops=rows:1
  DynamicGRUV2 (data weight*4 setting state) flops=rows:1,2
  FlashAttentionScoreGrad () gradient flops=2*flash_attention
  SpeedFusionAttentionGrad (data*18 seed*2) gradient flops=2*flash_attention:5
  LSTMGrad () gradient flops=2*flat_recurrence:4
  LSTMGradData LSTMGradWeight () of=LSTM flops=flat_recurrence:4
  GruGradData GruGradWeight () of=CudnnGRU flops=flat_recurrence:3
  BasicLSTMCellInputGrad () of=BasicLSTMCell flops=rows:1
  BasicLSTMCellWeightGrad () of=BasicLSTMCell flops=summed_outer
  GmmBackwardFusion GmmV2BackwardFusion () of=Gmm,GmmV2 flops=grouped_gradient:1
  DSDGrad () of=DSDMatmul flops=none
  DynamicRNNGrad () gradient flops=2*rows:1
  DynamicGRUV2Grad () gradient flops=2*rows:1,2
  GRUV2Grad () gradient flops=2*flat_recurrence:3
  NsaSelectAttentionGrad SparseFlashAttentionGrad () gradient flops=data
  EinsumGrad () gradient flops=2*differentiated_einsum
  GmmBackward GmmV2Backward () gradient flops=2*grouped_gradient:2
  LightningIndexerGrad MatmulDDSGrad MultiScaleDeformableAttnGrad NsaCompressGrad
    () gradient flops=none
  NsaCompress (data weight setting...) flops=none
  QuantLinearSparse (data weight scale setting weight) flops=projection
  Mla (data*2 state*2 setting...) flops=data
  MultiScaleDeformableAttn (data setting) flops=none
  MatMulBiasAddFusion MatMulBiasAddReluFusion (weight...) flops=matmul
  DenseGrad () gradient flops=2*rows:1
  Cdist Pdist () flops=linear
  CdistGrad PdistGrad () gradient flops=operand_gradient
CONVOLUTION
  Conv2D Conv3D Conv1DExt Conv2DExt Conv3DExt Conv1DPadding Conv2DPadding Conv3DPadding
    (data weight*2 setting...) flops=convolution
  Convolution ConvolutionStr (data weight*2 setting...) flops=any_convolution
  ConvTranspose2D Conv3DTranspose (data weight*2 setting...) flops=transposed
  ConvTbc (data weight*2 setting) flops=time_major
  DepthwiseConv2dNative (data weight) flops=depthwise
  Conv2DTranspose Conv2DBackpropInput Conv2DBackpropInputD
    (data weight setting) of=Conv2D forward_too flops=transposed
  Conv3DBackpropInput (weight data setting) of=Conv3D forward_too flops=transposed:1,0
  Conv2DBackpropFilter Conv2DBackpropFilterD
    (data*2 setting) of=Conv2D,Conv2DTranspose flops=weight_gradient:0
  Conv3DBackpropFilter (data*2 setting) of=Conv3D,Conv3DTranspose flops=weight_gradient:1
  ConvolutionGrad (data*2 weight*2 setting...)
    of=Convolution,Conv1DExt,Conv2DExt,Conv3DExt,ConvTranspose2D flops=convolution_gradients
  ConvolutionStrGrad (data*2 weight*2 setting...)
    of=ConvolutionStr,Conv1DPadding,Conv2DPadding,Conv3DPadding flops=convolution_gradients
  DepthwiseConv2dNativeBackpropInput
    (setting weight) of=DepthwiseConv2dNative flops=depthwise_gradient
  DepthwiseConv2dNativeBackpropFilter
    (data setting) of=DepthwiseConv2dNative flops=depthwise_gradient
  Correlate (data weight setting) flops=correlation
  Conv2DTransposeD (data weight*2) flops=transposed
  DepthwiseConv2D (data weight*2) flops=depthwise
  DepthwiseConv2DBackpropFilter DepthwiseConv2DBackpropFilterD DepthwiseConv2DBackpropInput
    DepthwiseConv2DBackpropInputD () of=DepthwiseConv2D flops=depthwise_gradient
  FusionOp_Conv2DBackpropInput_ReluGradV2 FusionOp_Conv2DBackpropInput_AddN_ReluGradV2
    () of=Conv2D flops=none
REDUCTION
  ReduceAll ReduceAny ReduceMax ReduceMean ReduceMin ReduceProd ReduceStd ReduceSum ReduceMeanD
    ReduceSumD ReduceMaxD Any AnyExt Max MaxDim Min MinDim MeanExt SumExt ProdExt Nansum Std StdMean
    Var VarMean LogSumExp CountNonZero Median MedianDim MedianExt Quantile Kthvalue NthElement Trace
    TraceExt TraceV2 EuclideanNorm LinalgVectorNorm LpNorm LpNormV2 Norm NuclearNorm L2Loss
    AllFinite FloatStatus Argmax Argmin ArgminV2 ArgMaxExt ArgMinExt ArgMaxWithValue ArgMinWithValue
    ArgSort Sort SortExt TopK TopkExt InTopK CumSum CumsumExt CumProd Cummax Cummin CumminExt
    CumulativeLogsumexp SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum UnsortedSegmentMax
    UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum BatchNormStats BNTrainingReduce
    SquareSumV1 (data setting...)
  EqualCount EqualExt SquareSumAll
  BiasAddGrad (data setting) gradient commonplace
  MedianGrad TraceGrad TraceV2Grad () gradient
  RepeatInterleaveGrad () of=RepeatInterleaveInt,RepeatInterleaveTensor
  ReduceAllD ReduceAnyD ReduceMinD ReduceProdD ArgMaxD ArgMinD CumsumD CumprodD SquareSumV2
    UnsortedSegmentSumD (data setting...)
NORMALISATION
  BatchNorm BatchNormExt FusedBatchNorm FusedBatchNormEx SyncBatchNorm InstanceNorm InstanceNormV2
    BNInfer BatchNormWithActivation (data weight*2 statistic*2 setting...)
  BatchNormWithAddAndActivation (data weight*2 statistic*2 data setting...)
  BNTrainingUpdate (data*3 weight*2 statistic*2)
  BatchNormElemt (data weight*2 data*2 setting)
  BatchNormGatherStatsWithCounts (data*3 statistic*2 setting...)
  LayerNorm LayerNormV3 (data weight*2 setting...)
  LayerNormExt GroupNorm (data setting weight*2 setting...)
  RmsNorm (data weight setting...)
  AddLayerNormV2 (data*2 weight*2 setting...)
  AddRmsNorm (data*2 weight setting...)
  Softmax SoftmaxV2 LogSoftmax LogSoftmaxV2 LogSoftmaxExt L2Normalize LRN Renorm ClipByNorm
    Centralization (data setting...)
  BatchNormGrad BatchNormGradExt FusedBatchNormGrad FusedBatchNormGradEx SyncBatchNormGrad
    InstanceNormGrad InstanceNormV2Grad LayerNormGrad LayerNormGradExt LayerNormGradV3 GroupNormGrad
    RmsNormGrad SoftmaxGrad SoftmaxBackward L2NormalizeGrad LRNGrad BatchNormGradGrad
    LayerNormGradGrad BatchNormElemtGrad BNTrainingReduceGrad BNTrainingUpdateGrad BNInferGrad
    () gradient
  LogSoftmaxGrad () of=LogSoftmax,LogSoftmaxExt
  BatchNormReduceGrad () of=BatchNormElemt
  AddLayerNormGrad () of=AddLayerNormV2
  BNInference BNInferenceD (data statistic*2)
  BNTrainingUpdateV2 BNTrainingUpdateV3 (data*3 weight*2)
  ClipByNormNoDivSum
  BatchNormGradWithActivation BatchNormGradWithAddAndActivation () gradient
  LayerNormXBackprop LayerNormXBackpropV2 LayerNormBetaGammaBackprop LayerNormBetaGammaBackpropV2
    () of=LayerNorm
  ConfusionSoftmaxGrad SoftmaxGradExt () of=Softmax,SoftmaxV2
POOLING
  AvgPool AvgPoolV1 AvgPool1D AvgPool2D AvgPool3D AvgPool3DExt MaxPool MaxPoolV1 MaxPool3D
    MaxPoolWithArgmax MaxPoolWithArgmaxV2 MaxPool3DWithArgmax MaxPoolWithIndices MaxPoolWithMask
    FuncMaxPool2D MaxUnpool2D MaxUnpool2DExt MaxUnpool3D AdaptiveAvgPool1D AdaptiveAvgPool2D
    AdaptiveAvgPool2DExt AdaptiveAvgPool3D AdaptiveAvgPool3DExt AdaptiveMaxPool1D AdaptiveMaxPool2D
    AdaptiveMaxPool3D FractionalAvgPool FractionalMaxPool FractionalMaxPoolWithFixedKsize
    FractionalMaxPool3DWithFixedKsize ROIAlign PSROIPooling PsROIPooling CropAndResize
    ScaleAndTranslate ResizeArea ResizeBicubic ResizeBilinear ResizeBilinearV2 ResizeLinear1D
    ResizeV2 ResizeNearestNeighbor ResizeNearestNeighborV2 DynamicResizeNearestNeighbor
    ParallelResizeBilinear UpsampleBicubic2D UpsampleBilinear2D UpsampleLinear1D UpsampleNearest1D
    UpsampleNearest2D UpsampleNearest3D UpsampleTrilinear3D (data setting...)
  GridSampler2D GridSampler3D DeformableOffsets (data*2 setting...)
  Dilation2D (data weight)
  AvgPoolGrad AvgPoolGradV1 AvgPool2DGrad AvgPool3DGrad AvgPool3DGradExt MaxPoolGrad MaxPoolGradV1
    MaxPool3DGrad MaxPool3DGradGrad MaxPoolGradWithArgmax MaxPoolGradWithArgmaxV2
    MaxPool3DGradWithArgmax MaxPoolGradWithIndices MaxPoolGradWithMask MaxUnpool2DGrad
    MaxUnpool3DGrad AdaptiveAvgPool2DGrad AdaptiveAvgPool2DGradExt AdaptiveAvgPool3DGrad
    AdaptiveAvgPool3DGradExt AdaptiveMaxPool2DGrad AdaptiveMaxPool3DGrad FractionalAvgPoolGrad
    FractionalMaxPoolGrad FractionalMaxPoolGradWithFixedKsize FractionalMaxPool3DGradWithFixedKsize
    ROIAlignGrad PSROIPoolingGrad PsROIPoolingGrad ScaleAndTranslateGrad ResizeBicubicGrad
    ResizeLinear1DGrad ResizeV2Grad ResizeNearestNeighborGrad ResizeNearestNeighborV2Grad
    ParallelResizeBilinearGrad UpsampleBicubic2DGrad UpsampleBilinear2DGrad UpsampleLinear1DGrad
    UpsampleNearest1DGrad UpsampleNearest2DGrad UpsampleNearest3DGrad UpsampleTrilinear3DGrad
    GridSampler2DGrad GridSampler3DGrad DeformableOffsetsGrad () gradient
  ResizeBilinearGrad () of=ResizeBilinear,ResizeBilinearV2
  AvgPoolGradCpu AvgPoolGradGe AvgPoolGradGpu AvgPoolGradVm () of=AvgPool
  CropAndResizeGradBoxes CropAndResizeGradImage () of=CropAndResize
  Dilation2DBackpropFilter Dilation2DBackpropInput () of=Dilation2D
  MaxPoolGradGrad MaxPoolGradGradWithArgmax () gradient
LOSS
  BCEWithLogitsLoss BinaryCrossEntropy CrossEntropyLoss KLDiv KLDivLoss L1LossExt MSELossExt
    SigmoidCrossEntropyWithLogits SmoothL1Loss SoftMarginLoss SoftmaxCrossEntropyWithLogits
    CosineEmbeddingLoss (data*2 setting...)
  CTCLoss CTCLossV2 MultiMarginLoss MultilabelMarginLoss NLLLoss NLLLoss2d RNNTLoss
    SparseSoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogitsV2 (data setting...)
  TripletMarginLoss (data*3 setting)
  BinaryCrossEntropyGrad CrossEntropyLossGrad CTCLossV2Grad KLDivGrad KLDivLossGrad
    L1LossBackwardExt MSELossGradExt MultiMarginLossGrad MultilabelMarginLossGrad NLLLossGrad
    NLLLoss2dGrad SigmoidCrossEntropyWithLogitsGrad SmoothL1LossGrad SoftMarginLossGrad () gradient
  BinaryCrossEntropyWithLogitsBackward () of=BCEWithLogitsLoss
ELEMENTWISE
  Outer Ger (weight...)  # they sum over nothing
  InplaceAddr (written weight*2 setting...)
  Add TensorAdd () sum commutes commonplace
  AddN () sum variadic commutes commonplace
  AccumulateNV2 () sum variadic commutes
  AddV2 () sum commutes
  AddExt (data*2 setting) sum  # the second operand is scaled
  Mul () commutes commonplace
  Sub Div RealDiv Neg () commonplace
  Muls (data setting) commonplace
  BiasAdd (data weight setting) commonplace
  Select (setting) selects commonplace
  SelectV2 (setting) selects
  Maximum Minimum Fmax Fmin () commutes selects
  Equal () compares commutes commonplace
  Greater Less () compares commonplace
  NotEqual ApproximateEqual () compares commutes
  GreaterEqual LessEqual IsClose EqScalar GreaterEqualScalar LessScalar () compares
  LogicalAnd LogicalOr LogicalXor BitwiseAnd BitwiseOr BitwiseXor BitwiseAndTensor BitwiseOrTensor
    BitwiseXorTensor Gcd Hypot Lcm LogAddExp LogAddExp2 SquaredDifference () commutes
  Abs ACos AcosExt Acosh AcoshExt Angle Asin AsinExt Asinh AsinhExt Atan AtanExt Atan2 Atan2Ext
  Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1
  BesselK1e BesselY0 BesselY1 Betainc BitwiseNot Ceil Complex ComplexAbs Conj Cos Cosh Digamma
  DivNoNan Erf Erfc Erfinv Exp Exp2 Expm1 Floor FloorDiv FloorMod FmodTensor Frac Heaviside Igamma
  Igammac Imag Inv Invert IsFinite IsInf IsNan IsNegInf LeftShift Lerp Lgamma Log Log10 Log1p Log2
  LogicalNot Mod MulNoNan Mvlgamma NextAfter Polar Polygamma PopulationCount Real Reciprocal
  RemainderTensorTensor RightShift Rint Rsqrt Sign Sin Sinc Sinh Sqrt Square Tan Tanh Trunc
  TruncateDiv TruncateMod Xdivy Xlogy Zeta
  FastGeLU FastGelu GeLU Gelu HSigmoid HSwish LogSigmoid Mish MishExt ReLU ReLU6 ReLUV2 ReLUV3
  Relu Relu6 SeLU SeLUExt SiLU Sigmoid Softplus Softsign
  CeLU Elu EluExt GeluExt NpuGelu GLU Swiglu Hardtanh HShrink LeakyReLUExt SoftShrink SoftplusExt
    Threshold Logit NanToNum Round Pow PowTensorScalar ClampScalar ClampTensor AddScalar SubScalar
    Divs DivMods FloorDivScalar FmodScalar RemainderTensorScalar XLogYScalarOther BitwiseAndScalar
    BitwiseOrScalar BitwiseXorScalar MaskedFill MaskedFillScalar Tril TrilExt Triu MatrixBandPart
    DropoutDoMask DropoutDoMaskExt Dropout2D Dropout3D RotaryPositionEmbedding (data setting...)
  PowScalarTensor RemainderScalarTensor XLogYScalarSelf (setting)
  SubExt DivMod LerpScalar ApplyRotaryPosEmb (data*2 setting...)
  Addcdiv AddcdivExt Addcmul AddcmulExt (data*3 setting)
  PReLU (data weight)
  Dropout DropoutExt (data setting seed*2)
  Dropout2dExt FuncDropoutExt (data setting*3 seed*2)
  InsertGemV2InBackward GenerateEodMaskV2 (data*3 seed*2)
  InplaceElu InplaceErfinv InplaceExp InplaceFloor InplaceHardtanh InplaceLog InplaceReLU
    InplaceSiLU InplaceSigmoid InplaceSign InplaceTanh InplaceThreshold InplaceClampScalar
    InplaceClampTensor InplaceMaskedFillScalar InplaceMaskedFillTensor (written setting...)
  AbsGrad ACosGrad AcoshGrad AsinGrad AsinhGrad AtanGrad DropoutGrad DropoutGradExt EluGrad
    EluGradExt FastGeLUGrad FastGeluGrad GeLUGrad GeluGrad GeluGradExt HardtanhGrad HShrinkGrad
    HSigmoidGrad HSwishGrad InvGrad LeakyReLUGradExt LogitGrad LogSigmoidGrad MaximumGrad
    MaximumGradGrad MinimumGrad MinimumGradGrad MishGradExt MvlgammaGrad PReLUGrad ReciprocalGrad
    ReLU6Grad RotaryPositionEmbeddingGrad RsqrtGrad SigmoidGrad SiLUGrad SoftplusGrad
    SoftplusGradExt SoftShrinkGrad SqrtGrad SwigluGrad TanhGrad ThresholdGrad () gradient
  ReluGrad ReluGradV2 () of=ReLU,ReLUV2,ReLUV3,Relu,InplaceReLU
  GluGrad () of=GLU
  SeluGrad () of=SeLU,SeLUExt
  IgammaGradA () of=Igamma,Igammac
  ConfusionMulGrad () of=Mul
  BasicLSTMCellCStateGrad () of=BasicLSTMCell
  FusedMulAdd FusedMulAddN HardSigmoid HardSwish LeakyRelu
  ClipByValue DropOutDoMask DropoutDoMaskV3 (data setting...)
  BiasDropoutAdd (data weight)
  HardSigmoidGrad HardSwishGrad Relu6Grad () gradient
CAST
  Cast (data setting...) commonplace
  TypeAs ToDtype ToOther MixedPrecisionCast FormatCast TransData (data setting...)
  Quant QuantV2 DynamicQuantExt (data scale*2 setting...) quantises
  Dequant AntiQuant (data scale...) dequantises
  FakeQuantPerLayer FakeQuantPerChannel FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel
    FakeLearnedScaleQuantPerLayer FakeLearnedScaleQuantPerChannel (data scale...)
  FakeQuantPerLayerGrad FakeQuantPerChannelGrad FakeLearnedScaleQuantPerLayerGrad
    FakeLearnedScaleQuantPerChannelGrad () gradient
  DequantSwigluQuant (data scale*2 weight scale*2 setting...) quantises
  MinMaxUpdatePerChannel MinMaxUpdatePerLayer (data scale*2)
  FakeQuantWithMinMaxVarsGradient () of=FakeQuantWithMinMaxVars
  FakeQuantWithMinMaxVarsPerChannelGradient () of=FakeQuantWithMinMaxVarsPerChannel
  DynamicBlockQuant (data scale setting...) quantises
VIEW
  Identity () identity silent
  identity AShardIdentity InsertGradientOf HookBackward CellBackwardHook CheckNumerics
    _VirtualDataset _VirtualOutput _VirtualDiv _VirtualAdd _VirtualAssignAdd _VirtualAccuGrad
    _VirtualPipelineEnd _MirrorOperator _MirrorMiniStepOperator _MirrorMicroStepOperator () identity
  StopGradient stop_gradient Detach InplaceStopGradient () identity
  Reshape ExpandDims Squeeze Unsqueeze (data setting...) commonplace
  TransposeView TransposeExtView TExt (data setting...) transpose
  Flatten FlattenExt View ViewAs ViewDtype AsStrided ExpandAs ExpandDimsView BroadcastToView
    ChunkView DiagonalView ImagView RealView NarrowView SelectView SelectExtView SliceExtView
    SplitTensorView SplitWithSizeView UnstackExtView (data setting...)
  FlattenGrad (data setting) gradient
  DumpGradient (setting data setting)
  ReshapeView SplitView (data setting...)
COPY
  TensorMove () identity silent  # a `@lazy_inline` body copies each weight for its gradient
  Clone Contiguous Copy MoveTo ToDevice CopyToDevice CopyToHost (data setting...) identity
  Transpose (data setting) transpose commonplace
  TransposeD ConjugateTranspose (data setting) transpose
  Tile (data setting) commonplace
  Gather GatherV2 GatherV2D SparseGatherV2 EmbeddingLookup (weight setting...)
  Embedding (setting weight setting...)
  Concat ConcatD ParallelConcat SequenceConcat Stack StackExt Pack SequenceStack IdentityN Meshgrid
  BroadcastTo DynamicBroadcastTo Expand Repeat TileD RepeatInterleaveInt RepeatInterleaveTensor
    Chunk Split SplitD SplitV SplitTensor SplitWithSize Unstack Unpack SequenceUnstack Slice
    SliceExt StridedSlice Narrow Diag DiagExt DiagPart Diagonal MatrixDiag MatrixDiagV3
    MatrixDiagPart MatrixDiagPartV3 FillDiagonal GatherD GatherNd GatherNdExt Index InnerIndex
    IndexSelect MaskedSelect Take IndexFill IndexFillScalar IndexFillTensor Roll ReverseV2
    ReverseSequence Pad PadV3 Padding MirrorPad ConstantPadND ReflectionPad1D ReflectionPad2D
    ReflectionPad3D ReplicationPad1D ReplicationPad2D ReplicationPad3D BatchToSpace BatchToSpaceND
    BatchToSpaceNDV2 SpaceToBatch SpaceToBatchND DepthToSpace SpaceToDepth PixelShuffle
    ChannelShuffle Im2Col Im2ColExt Col2Im Col2ImExt ExtractImagePatches ExtractVolumePatches
    TransShape _GetTensorSlice MoeTokenPermute ScatterValue (data setting...)
  ScatterNd (setting data setting)
  TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin TensorScatterMul
    TensorScatterDiv TensorScatterUpdate ScatterAddWithAxis MaskedScatter (data setting)
  Scatter ScatterAddExt IndexAddExt (data setting*2 data setting...)
  IndexPut TensorCopySlices CopyWithSlice MatrixSetDiag MatrixSetDiagV3 (data*2 setting...)
  MoeTokenUnpermute InnerMoeTokenUnpermute (data setting data setting...)
  SliceGrad StridedSliceGrad MaskedSelectGrad MirrorPadGrad PadV3Grad Col2ImGrad ReflectionPad1DGrad
    ReflectionPad2DGrad ReflectionPad3DGrad ReplicationPad1DGrad ReplicationPad2DGrad
    ReplicationPad3DGrad MoeTokenPermuteGrad MoeTokenUnpermuteGrad () gradient
  GatherDGrad GatherDGradV2 () of=GatherD
  EmbeddingDenseBackward () of=Embedding
  TensorScatterElements (data setting data setting...)
  BroadcastToD PadD SplitVD StridedSliceD ConfusionTransposeD (data setting...)
SIZE
  Shape () shape_only commonplace
  TensorShape DynamicShape Rank Size DType sequence_len () shape_only
  ShapeCalc DynamicBroadcastGradientArgs BroadcastGradientArgs ConcatOffset shape_mul
  InvertPermutation ScalarAdd ScalarBool ScalarCast ScalarDiv ScalarEq ScalarFloorDiv ScalarGe
  ScalarGt ScalarLe ScalarLog ScalarLt ScalarMax ScalarMin ScalarMod ScalarMul ScalarPow ScalarSub
  ScalarUadd ScalarUsub scalar_add scalar_div scalar_eq scalar_floordiv scalar_ge scalar_gt
  scalar_le scalar_lt scalar_mod scalar_mul scalar_sub scalar_usub BoolNot bool_not bool_and bool_or
  bit_and bit_or ScalarToTensor ScalarToArray TensorToScalar TupleToTensor TupleToArray ListToTensor
  TensorToTuple TensorToList make_range tuple_equal tuple_greater_equal tuple_greater_than tuple_le
  tuple_lt list_equal list_greater_equal list_greater_than list_le list_lt InSequence SequenceCount
  SequenceIndex SequenceMax SequenceMin
  ConcatOffsetV1
  ShapeMulGrad () of=shape_mul
  TileSize (setting...)
  DtypeToEnum EnumToDtype StringToEnum EllipsisToSlice GetSqueezeSliceShape GetTupleIndexInfo
    NormalizeDimIndex NormalizeSlice NormalizeTupleIndex RemakeTupleIndex RemoveExpandedDims
    SliceToIndices IsDimUnKnown IsShapeUnKnown ScalarFloor ScalarTrunc
FILL
  Arange Range RangeV2 LinSpace LinSpaceExt LogSpace Eye Empty Ones Zeros Fill FillV2 FillScalar
    FillTensor OneHot OneHotExt SequenceMask TrilIndices TriuIndices FFTFreq RFFTFreq BartlettWindow
    BlackmanWindow HammingWindow Randperm StandardNormal StandardLaplace TruncatedNormal UniformInt
    UniformReal NonDeterministicInts Cauchy (setting...)
  OnesLike OnesLikeExt ZerosLike ZerosLikeExt EmptyLike FullLike Fills Eps NewEmpty NewFull NewOnes
    NewZeros SequenceZerosLike (data setting...) shape_only
  DropoutGenMask (setting...) commonplace
  Bernoulli Multinomial MultinomialWithReplacement Uniform
  RandomCategorical RandomChoiceWithMask RandomShuffle
  BernoulliExt (data seed*2)
  RandExt Randn RandpermExt RandpermV2 (setting seed*2 setting...)
  RandLikeExt RandnLike (data seed*2 setting...) shape_only
  DropoutGenMaskExt (setting*2 seed*2 setting...)
  NormalFloatTensor NormalTensorFloat NormalTensorTensor (data*2 seed*2)
  MultinomialExt UniformExt RandIntLike (data setting*2 seed*2 setting...)
  NormalFloatFloat RandInt (setting*3 seed*2 setting...)
  InplaceBernoulliScalar InplaceBernoulliTensor InplaceExponential (written setting seed*2)
  InplaceNormal InplaceRandom InplaceUniform (written setting*2 seed*2)
  Gamma ParameterizedTruncatedNormal Poisson RandomGamma RandomPoisson OneHotD FillD
    DropoutGenMaskV3 StatelessDropOutGenMask CudnnUniformReal (setting...)
COMMUNICATION
  Send () sends
  Receive AllGather AllGatherV AllReduce AlltoAll AlltoAllV AlltoAllVC AllToAll Barrier Broadcast
  BatchISendIRecv CollectiveGather CollectiveScatter NeighborExchange NeighborExchangeV2 Reduce
  ReduceScatter ReduceScatterV Push Pull _AllSwap _HostAllGather _HostReduceScatter
  _MicroStepAllGather _MiniStepAllGather MoeDistributeCombine MoeDistributeDispatch
  DistCommAllGather DistCommAllGatherIntoTensor DistCommAllGatherIntoTensorUneven DistCommAllReduce
  DistCommAllToAllV DistCommAllToAllVC DistCommAllToAllVSingle DistCommBarrier DistCommBroadcast
  DistCommBatchIsendIrecv DistCommGather DistCommGatherIntoTensor DistCommIrecv DistCommIsend
  DistCommReduce DistCommReduceScatter DistCommReduceScatterTensor DistCommScatter
  DistCommReduceScatterTensorUneven DistCommScatterTensor InnerCommAllGather InnerCommAllReduce
  InnerCommAllToAllV InnerCommIsend InnerCommReduceScatter
  NeighborExchangeV2Grad () gradient
  GetMem PutMem PutMemSignal SignalOp SignalWaitUntil Reshard
  InnerCommIrecv (setting...)
UPDATE
  ApplyGradientDescent ApplyProximalGradientDescent SparseApplyProximalGradientDescent (written)
  ApplyMomentum ApplyKerasMomentum ApplyAdagrad ApplyAdagradV2 ApplyProximalAdagrad ApplyAddSign
    ApplyPowerSign SparseApplyAdagrad SparseApplyAdagradV2 SparseApplyMomentum
    SparseApplyProximalAdagrad FusedSparseProximalAdagrad (written state)
  Adam ApplyAdam AdamWeightDecay ApplyAdamW ApplyAdaMax ApplyAdadelta ApplyAdagradDA ApplyFtrl
    ApplyRMSProp Lamb FusedCastAdamWeightDecay FusedSparseAdam FusedSparseFtrl FusedSparseLazyAdam
    SparseApplyAdadelta SparseApplyAdagradDA SparseApplyFtrl SparseApplyFtrlV2 SparseApplyRMSProp
    (written state*2)
  AdamW ApplyAdamWithAmsgrad ApplyAdamWithAmsgradV2 ApplyCenteredRMSProp SparseApplyCenteredRMSProp
    ApplyCamePart4 (written state*3)
  AdamApplyOneAssign AdamApplyOneWithDecayAssign (data state*2 written)
  SGD (written data*2 state data state)
  FusedWeightScaleApplyMomentum (data*2 written state)
  FusedAdaFactor FusedAdaFactorWithGlobalNorm (data*7 written state*4)
  LambApplyWeightAssign (data*4 written)
  # These work out a step, which another operator applies.
  AdamNoUpdateParam (state*2)
  LambApplyOptimizerAssign (data state*2)
  LambNextMV LambNextMVWithDecay LambNextRight LambUpdateWithLR LambUpdateWithLrV2 LarsV2Update
  AdamApplyOne AdamApplyOneWithDecay (data state*2)
  ApplyCamePart1 ApplyCamePart2 ApplyCamePart3 LARSUpdate
  ApplyMomentumD ApplyAdagradD ApplyKerasMomentumD FusedMulApplyMomentum (written state)
  ApplyAdamD ApplyAdaMaxD ApplyAdadeltaD ApplyFtrlD ApplyRMSPropD (written state*2)
  FusedScaleApplyMomentum FusedWeightApplyMomentum (data written state)
ASSIGN
  Assign AssignAdd AssignSub DynamicAssign InplaceMul InplaceDiv InplaceFloorDivide
    InplaceRemainderTensorTensor InplaceAdd InplaceSub (written)
  InplaceAddExt (written data setting...) sum
  InplaceCopy InplaceSubExt InplaceDivMod InplaceFillTensor (written data setting...)
  InplaceAddsExt InplaceSubScalar InplaceMuls InplaceDivs InplaceDivMods InplaceFloorDivides
    InplaceRemainderTensorScalar InplaceFillScalar InplaceZero InplaceFillDiagonal
    InplaceIndexFillScalar InplaceIndexFillTensor InplaceScatterValue InplaceScatterValueReduce
    (written setting...)
  ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterMax ScatterMin ScatterNdUpdate
    ScatterNdAdd ScatterNdSub ScatterNdMul ScatterNdDiv ScatterNdMax ScatterNdMin IndexAdd
    InplaceIndexAdd InplaceUpdateV2 InplaceIndexPut InplacePut InnerInplaceIndexPut
    InplaceMaskedScatter (written setting)
  InplaceIndexAddExt InplaceIndexCopy InplaceScatterAdd InplaceScatterSrc InplaceScatterSrcReduce
    (written setting*2)
  ReshapeAndCache (data*2 written*2 setting)
  KVCacheScatterUpdate (written setting data setting...)
PASS
  Load () loads
  Depend depend
ORDER
  UpdateState () threads_state
  ControlDepend
PACK
  MakeTuple make_tuple MakeList make_list
UNPACK
  TupleGetItem tuple_getitem ListGetItem list_getitem (data setting)
CLOSURE
  Partial
SWITCH
  Switch SwitchLayer switch switch_layer (setting)
CALL
  Call PartitionedCall
CONTROL
  WhileLoop ForiLoop Scan
OTHER
  Return return J RefToEmbed MakeDict EnvironAdd EnvironCreate EnvironGet EnvironSet env_getitem
    env_setitem
  make_dict dict_getitem dict_setitem tuple_setitem list_setitem make_slice
  RealMakeTuple RealTupleGetItem ListAppend ListInsert SequenceAdd
  SequenceAddN SequenceMul SequenceSlice GetNext InitDataSetQueue Generator GeSwitch Merge
  Assert Print ScalarSummary ImageSummary TensorSummary HistogramSummary TensorDump
  NPUAllocFloatStatus NPUClearFloatStatus NPUClearFloatStatusV2 NPUGetFloatStatus
  NPUGetFloatStatusV2 SilentCheckV2 SilentCheckV3
  NonZero NonZeroExt InnerNonZero Unique Unique2 InnerUnique UniqueConsecutive UniqueDim
  UniqueWithPad Bincount BincountExt Bucketize HistcExt Histogram HistogramFixedWidth SearchSorted
  LowerBound UpperBound ListDiff UnravelIndex ConfusionMatrix EditDistance CTCGreedyDecoder
  UniformCandidateSampler LogUniformCandidateSampler ComputeAccidentalHits NoRepeatNGram WKV
  Cross Cholesky CholeskyInverse CholeskySolve Eig Eigh SelfAdjointEig Geqrf Orgqr Qr
  LinalgQr Svd Lstsq LstsqV2 Lu LuSolve LuUnpack LogMatrixDeterminant MatrixDeterminant
  MatrixInverse MatrixInverseExt MatrixSolve MatrixSolveLs MatrixTriangularSolve SolveTriangular
  TriangularSolve TridiagonalSolve DCT DCTN IDCT IDCTN FFT FFT2 FFTN FFTOrtho FFTShapeCopy FFTShift
  FFTWithSize HFFT HFFT2 HFFTN IFFT IFFT2 IFFTN IFFTShift IHFFT IHFFT2 IHFFTN IRFFT IRFFT2 IRFFTN
  IRFFTDouble RFFT RFFT2 RFFTN STFT
  AffineGrid AdjustContrastv2 AdjustHue AdjustSaturation HSVToRGB RGBToHSV BoundingBoxDecode
  BoundingBoxEncode CheckValid IOU RotatedIou NMSWithMask NonMaxSuppressionV3
  NonMaxSuppressionWithOverlaps CombinedNonMaxSuppression
  GroupTopk FusedAddTopKDiv MoeComputeExpertTokens MoeFinalizeRouting MoeGatingTopKSoftmax
  MoeInitRouting MoeInitRoutingV2 TopKRouter TopPRouter RingAttentionUpdate GenerateEodMask
  MakeRowTensor RowTensorGetDenseShape RowTensorGetIndices RowTensorGetValues RowTensorAdd
  AffineGridGrad CholeskyGrad LstsqV2Grad LuUnpackGrad UniqueGrad WKVGrad RandomGammaGrad
    () gradient
  COO2CSR CSR2COO CSRDiv CSRGather CSRMul CSRReduceSum CSRSparseMatrixToDense Coalesce
    CSRSparseMatrixToSparseTensor DenseToCSRSparseMatrix DenseToDenseSetOperation
    DenseToSparseSetOperation RaggedRange RaggedTensorToSparse RaggedTensorToTensor SetSize
    SparseAdd SparseConcat SparseCountSparseOutput SparseDenseCwiseAdd SparseDenseCwiseDiv
    SparseDenseCwiseMul SparseFillEmptyRows SparseMatrixAdd SparseMatrixNNZ SparseMatrixOrderingAMD
    SparseMatrixSoftmax SparseMatrixTranspose SparseReorder SparseReshape SparseSegmentMean
    SparseSegmentMeanWithNumSegments SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments
    SparseSegmentSum SparseSegmentSumWithNumSegments SparseSlice SparseSoftmax SparseSparseMaximum
    SparseSparseMinimum SparseSplit SparseTensorDenseAdd SparseTensorToCSRSparseMatrix SparseToDense
    SparseToDenseV2
  MapTensorErase MapTensorGet MapTensorGetData MapTensorGetKeys MapTensorGetValues MapTensorPut
    CacheSwapTable MapCacheIdx MapUniform PadAndShift SubAndFilter UpdateCache KVCacheMgr
    KvScaleCache DynamicNTK StackDestroy StackInit StackPop StackPush SequenceAddOffset
    SequenceSliceSetItem SliceGetItem GetitemTensorIndexInfo SetitemTensorIndexInfo
  CreateSymmetricMemory Free GetData SetData UpdateToDevice UpdateToRemote InplaceToDevice
    CompareAndBitpack DataFormatDimMap DataFormatVecPermute DecodeImage DynamicStitch ExtractGlimpse
    NonZeroWithValue NonZeroWithValueShape SampleDistortedBoundingBoxV2 TensorReport MatrixLogarithm
    Ormqr
  SparseAddGrad SparseFillEmptyRowsGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad
    SparseSegmentSumGrad SparseSliceGrad MapTensorGetGrad SequenceSliceGrad () gradient
  AtomicAddrClean MemSet StreamActive StreamRecv StreamSend StreamSwitch LabelGoto LabelSet
    LabelSwitch DynamicGetNextV2 GetNextFromQueue EnvironDestroyAll CheckBprop SameTypeShape
    MakeCOOTensor MakeCSRTensor
UNKNOWN
  Custom PyExecute PyFunc PyInterpret Morph  # these run the user's code
"""

TYPES = {"": _PRIMITIVES}
