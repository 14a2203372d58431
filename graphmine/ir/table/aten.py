"""PyTorch's operators as `torch.export` emits them, in the notation of `notation.py`.

A type is named with its overload, unless that is the default. An overload that is not listed shares
its packet's entry, and an in-place operator that is not listed follows its plain form. Only the
values that an operator reads have ports: its other arguments are attributes.
"""

_ATEN = """
PRODUCT
  mm bmm matmul linalg_matmul mv dot vdot _int_mm (weight...) flops=matmul
  _scaled_mm (weight*2 scale*2 weight:bias scale) flops=matmul
  addmm addmv baddbmm _addmm_activation (weight...) flops=matmul:1,2
  addbmm (weight...) flops=addbmm
  linear (weight...) flops=linear
  einsum (weight...) flops=einsum
  _weight_int8pack_mm _weight_int4pack_mm _weight_int4pack_mm_for_cpu
    (data weight scale) flops=linear
  _weight_int4pack_mm_with_scales_and_zeros _dyn_quant_matmul_4bit
    (data weight scale...) flops=linear
  _mixed_dtypes_linear (data weight scale weight) flops=linear
  _grouped_mm (weight*2 setting:offs weight) flops=grouped
  _scaled_grouped_mm (weight*2 scale*2 setting:offs weight:bias scale) flops=grouped
  bilinear (weight...) flops=bilinear
  _trilinear (weight...) flops=trilinear
  chain_matmul linalg_multi_dot (weight...) flops=chain
  inner (weight...) flops=inner
  linalg_vecdot (weight...) flops=vecdot
  tensordot (weight...) flops=tensordot
  linalg_matrix_power matrix_power (weight...) flops=power
  linalg_matrix_exp matrix_exp (weight...) flops=data
  corrcoef cov () flops=covariance
  hspmm smm sspaddmm _sparse_addmm _sparse_mm () flops=data
  scaled_dot_product_attention _scaled_dot_product_attention_math
    _scaled_dot_product_flash_attention _scaled_dot_product_flash_attention_for_cpu
    (weight*3 setting...) flops=attention
  _scaled_dot_product_efficient_attention _scaled_dot_product_cudnn_attention
    _scaled_dot_product_fused_attention_overrideable (weight*3) flops=attention
  _flash_attention_forward _efficient_attention_forward (weight*3) flops=kernel_attention:0,1
  _cudnn_attention_forward (weight*3) flops=kernel_attention:0,2
  _native_multi_head_attention (weight*7 setting) flops=attention_layer:3,5
  _transformer_encoder_layer_fwd (data weight*12 setting) flops=attention_layer:1,3,9,11
  lstm.input gru.input rnn_tanh.input rnn_relu.input (data state:hx weight...) flops=aten_recurrence
  lstm.data gru.data rnn_tanh.data rnn_relu.data
    (data setting state:hx weight...) flops=aten_recurrence
  lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell (data state:hx weight...) flops=aten_cell
  mkldnn_rnn_layer (data weight*4 state*2) flops=rows:1,2
  _scaled_dot_product_flash_attention_backward _scaled_dot_product_flash_attention_for_cpu_backward
    _scaled_dot_product_efficient_attention_backward _scaled_dot_product_cudnn_attention_backward
    _scaled_dot_product_fused_attention_overrideable_backward () gradient flops=2*attention:1
  _flash_attention_backward () of=_flash_attention_forward flops=2*kernel_attention:1,1
  _efficient_attention_backward () of=_efficient_attention_forward flops=2*kernel_attention:1,1
  linear_backward () gradient flops=linear_gradients
  matmul_backward () gradient flops=operand_gradient
  mkldnn_rnn_layer_backward () gradient flops=2*rows:1,2
  cdist _cdist_forward _euclidean_dist pdist _pdist_forward () flops=linear
  _cdist_backward () of=_cdist_forward flops=operand_gradient
CONVOLUTION
  conv1d conv2d conv3d _convolution_mode cudnn_convolution mkldnn_convolution
    (data weight...) flops=convolution
  conv_transpose1d conv_transpose2d conv_transpose3d (data weight...) flops=transposed
  convolution _convolution convolution_overrideable (data weight...) flops=any_convolution
  conv_tbc (data weight...) flops=time_major
  convolution_backward (data*2 weight setting...) gradient flops=convolution_gradients
REDUCTION
  all amax amin aminmax any argmax argmin count_nonzero logsumexp special_logsumexp max min mean
  median mode nanmean nanmedian nansum prod std std_mean sum var var_mean trace dist norm
  frobenius_norm linalg_norm linalg_matrix_norm linalg_vector_norm norm_except_dim _is_all_true
  _is_any_true allclose equal cosine_similarity pairwise_distance batch_norm_stats
  argsort msort sort cummax cummin cumprod cumsum logcumsumexp _logcumsumexp
  kthvalue topk quantile nanquantile sum_to_size segment_reduce (data setting...)
  embedding_bag _embedding_bag _embedding_bag_forward_only (weight setting*2)
  _embedding_bag_backward () gradient
  _embedding_bag_dense_backward _embedding_bag_per_sample_weights_backward () of=_embedding_bag
NORMALISATION
  batch_norm native_batch_norm instance_norm cudnn_batch_norm _native_batch_norm_legit
    _native_batch_norm_legit_functional _native_batch_norm_legit_no_training _batch_norm_impl_index
    _batch_norm_no_update _batch_norm_with_update _batch_norm_with_update_functional
    (data weight:weight weight:bias statistic...)
  layer_norm native_layer_norm (data setting:normalized_shape weight...)
  rms_norm _fused_rms_norm (data setting:normalized_shape weight)
  group_norm native_group_norm (data weight:weight weight:bias setting...)
  _weight_norm _weight_norm_interface (weight*2)
  softmax _softmax _safe_softmax log_softmax _log_softmax special_softmax special_log_softmax renorm
  _masked_softmax (data setting)
  native_layer_norm_backward native_group_norm_backward _fused_rms_norm_backward
    cudnn_batch_norm_backward _weight_norm_interface_backward _masked_softmax_backward () gradient
  native_batch_norm_backward () of=native_batch_norm of=_native_batch_norm_legit
    of=_native_batch_norm_legit_functional of=_native_batch_norm_legit_no_training
  batch_norm_backward
    () of=_batch_norm_with_update of=_batch_norm_with_update_functional of=_batch_norm_no_update
  _softmax_backward_data () of=_softmax,_safe_softmax
  _log_softmax_backward_data () of=_log_softmax
POOLING
  avg_pool1d avg_pool2d avg_pool3d max_pool1d max_pool2d max_pool3d max_pool1d_with_indices
    max_pool2d_with_indices max_pool3d_with_indices adaptive_avg_pool1d adaptive_avg_pool2d
    adaptive_avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d adaptive_max_pool1d
    adaptive_max_pool2d adaptive_max_pool3d fractional_max_pool2d fractional_max_pool3d max_unpool2d
    max_unpool3d upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_linear1d
    upsample_bilinear2d upsample_bicubic2d upsample_trilinear3d _upsample_bilinear2d_aa
    _upsample_bicubic2d_aa _upsample_nearest_exact1d _upsample_nearest_exact2d
    _upsample_nearest_exact3d (data setting...)
  grid_sampler grid_sampler_2d grid_sampler_3d
  avg_pool2d_backward avg_pool3d_backward max_pool2d_backward () gradient
  max_pool2d_with_indices_backward max_pool3d_with_indices_backward _adaptive_avg_pool2d_backward
    _adaptive_avg_pool3d_backward adaptive_max_pool2d_backward adaptive_max_pool3d_backward
    fractional_max_pool2d_backward fractional_max_pool3d_backward upsample_nearest1d_backward
    upsample_nearest2d_backward upsample_nearest3d_backward upsample_linear1d_backward
    upsample_bilinear2d_backward upsample_bicubic2d_backward upsample_trilinear3d_backward
    _upsample_bilinear2d_aa_backward _upsample_bicubic2d_aa_backward
    _upsample_nearest_exact1d_backward _upsample_nearest_exact2d_backward
    _upsample_nearest_exact3d_backward grid_sampler_2d_backward grid_sampler_3d_backward () gradient
LOSS
  binary_cross_entropy binary_cross_entropy_with_logits huber_loss kl_div l1_loss mse_loss
    poisson_nll_loss smooth_l1_loss soft_margin_loss cosine_embedding_loss margin_ranking_loss
    cross_entropy_loss (data*2 setting...)
  nll_loss nll_loss_forward nll_loss2d nll_loss2d_forward nll_loss_nd ctc_loss _ctc_loss
    hinge_embedding_loss multi_margin_loss multilabel_margin_loss multilabel_margin_loss_forward
    (data setting...)
  triplet_margin_loss
  binary_cross_entropy_backward huber_loss_backward mse_loss_backward _ctc_loss_backward
    smooth_l1_loss_backward soft_margin_loss_backward multi_margin_loss_backward () gradient
  nll_loss_backward () of=nll_loss,nll_loss_forward
  nll_loss2d_backward () of=nll_loss2d,nll_loss2d_forward
  multilabel_margin_loss_backward () of=multilabel_margin_loss_forward
ELEMENTWISE
  add () sum commutes commonplace  # it commutes only without `alpha`
  mul () commutes commonplace
  sub div neg dropout () commonplace
  where (setting) selects commonplace
  maximum minimum fmax fmin max.other min.other () commutes selects
  eq () compares commutes commonplace
  gt lt () compares commonplace
  ne not_equal () compares commutes
  ge le greater greater_equal less less_equal isclose () compares
  logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor __and__ __or__ __xor__
    multiply gcd lcm hypot logaddexp logaddexp2 () commutes
  abs absolute acos acosh addcdiv addcmul angle arccos arccosh arcsin arcsinh arctan arctan2 arctanh
  asin asinh atan atan2 atanh bitwise_left_shift bitwise_not bitwise_right_shift __lshift__
  __rshift__ ceil complex conj_physical _conj_physical copysign cos cosh deg2rad digamma divide erf
  erfc erfinv exp exp2 expm1 fix floor floor_divide fmod frac frexp heaviside i0 igamma igammac
  isfinite isinf isnan isneginf isposinf isreal ldexp lerp lgamma log log10 log1p log2 logical_not
  logit mvlgamma nan_to_num negative nextafter polar polygamma rad2deg reciprocal remainder round
  rsqrt rsub sgn sign signbit sin sinc sinh sqrt square subtract tan tanh true_divide trunc xlogy
  celu elu gelu glu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_sigmoid _add_relu
  log_sigmoid_forward mish relu relu6 rrelu rrelu_with_noise rrelu_with_noise_functional selu
  sigmoid silu softplus softshrink threshold
  alpha_dropout feature_alpha_dropout feature_dropout native_dropout _fused_dropout
  special_digamma special_entr special_erf special_erfc special_erfcx special_erfinv special_exp2
  special_expit special_expm1 special_gammaln special_i0 special_i0e special_i1 special_i1e
  special_log1p special_log_ndtr special_logit special_ndtr special_ndtri special_round special_sinc
  special_xlog1py special_xlogy special_zeta
  _foreach_abs _foreach_add _foreach_addcdiv _foreach_addcmul _foreach_div _foreach_lerp
  _foreach_maximum _foreach_minimum _foreach_mul _foreach_neg _foreach_reciprocal
  _foreach_sqrt _foreach_sub
  pow float_power clamp clamp_max clamp_min clip masked_fill tril triu (data setting...)
  prelu _prelu_kernel (data weight)
  outer ger addr kron (weight...)  # they sum over nothing
  __iand__ __ior__ __ixor__ __ilshift__ __irshift__ (written)
  elu_backward gelu_backward glu_backward hardshrink_backward hardsigmoid_backward
    hardswish_backward hardtanh_backward leaky_relu_backward logit_backward mish_backward
    native_dropout_backward _prelu_kernel_backward rrelu_with_noise_backward sigmoid_backward
    silu_backward softplus_backward softshrink_backward tanh_backward () gradient
  threshold_backward () of=relu,threshold
  log_sigmoid_backward () of=log_sigmoid,log_sigmoid_forward
  pow.Scalar float_power.Scalar _foreach_pow  # the exponent may be the first or only operand
CAST
  to _to_copy (data setting) commonplace
  type_as (data setting)
  _autocast_to_full_precision _autocast_to_reduced_precision int_repr
  quantize_per_channel quantize_per_tensor quantize_per_tensor_dynamic (data scale...) quantises
  dequantize () dequantises
  fake_quantize_per_channel_affine fake_quantize_per_channel_affine_cachemask
    fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine_cachemask
    _fake_quantize_learnable_per_channel_affine _fake_quantize_learnable_per_tensor_affine
    (data scale...)
  fused_moving_avg_obs_fake_quant _fused_moving_avg_obs_fq_helper
    _fused_moving_avg_obs_fq_helper_functional (data setting*2 statistic*2 scale*2)
VIEW
  alias () identity commonplace
  detach () identity commonplace
  lift_fresh positive resolve_conj resolve_neg () identity
  permute transpose t () transpose commonplace
  adjoint mH mT matrix_H numpy_T moveaxis movedim swapaxes swapdims () transpose
  view _unsafe_view reshape flatten unflatten expand squeeze unsqueeze (data setting...) commonplace
  as_strided broadcast_to expand_as view_as reshape_as _reshape_alias ravel narrow select slice
    chunk split split_with_sizes tensor_split dsplit hsplit vsplit unbind unsafe_chunk unsafe_split
    unsafe_split_with_sizes unfold diagonal linalg_diagonal (data setting...)
  conj _conj _neg_view imag real view_as_complex view_as_real atleast_1d atleast_2d atleast_3d
  broadcast_tensors meshgrid
COPY
  clone contiguous lift_fresh_copy () identity commonplace
  alias_copy _lazy_clone () identity
  detach_copy () identity
  permute_copy transpose_copy t_copy () transpose
  embedding (weight setting)
  cat concat concatenate stack _stack column_stack dstack hstack row_stack vstack block_diag copy
  cartesian_prod pad_sequence view_as_complex_copy view_as_real_copy
  as_strided_copy diagonal_copy expand_copy narrow_copy select_copy slice_copy split_copy
    split_with_sizes_copy squeeze_copy unbind_copy unfold_copy unsqueeze_copy view_copy
    _reshape_copy gather index _unsafe_index index_select _unsafe_masked_index masked_select take
    take_along_dim index_fill repeat tile repeat_interleave roll rot90 flip fliplr flipud diag
    diag_embed diagflat pad constant_pad_nd _pad_circular reflection_pad1d reflection_pad2d
    reflection_pad3d replication_pad1d replication_pad2d replication_pad3d channel_shuffle
    native_channel_shuffle pixel_shuffle pixel_unshuffle col2im im2col _pack_padded_sequence
    _pad_packed_sequence resize resize_as (data setting...)
  scatter scatter_add scatter_reduce index_add index_copy index_reduce put masked_scatter
    (data setting)
  index_put _unsafe_index_put _index_put_impl (data setting:indices)
  _unsafe_masked_index_put_accumulate (data setting setting:indices)
  as_strided_scatter diagonal_scatter select_scatter slice_scatter (data*2 setting...)
  diagonal_backward select_backward slice_backward unfold_backward gather_backward
    index_select_backward masked_scatter_backward masked_select_backward embedding_backward
    reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward
    replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward () gradient
  embedding_dense_backward () of=embedding
SIZE
  sym_size () shape_only commonplace
  sym_numel sym_stride sym_storage_offset size numel dim stride _shape_as_tensor sym_is_contiguous
    () shape_only
  item _local_scalar_dense is_nonzero
FILL
  arange range linspace logspace eye empty empty_permuted empty_strided full ones zeros
    scalar_tensor _efficientzerotensor one_hot tril_indices triu_indices rand randint randn randperm
    bartlett_window blackman_window hamming_window hann_window kaiser_window fft_fftfreq
    fft_rfftfreq (setting...)
  empty_like full_like ones_like zeros_like rand_like randint_like randn_like new_empty
    new_empty_strided new_full new_ones new_zeros (data setting...) shape_only
  fill zero cauchy exponential geometric log_normal normal_functional random uniform () shape_only
  bernoulli binomial multinomial normal poisson _standard_gamma _sample_dirichlet
UPDATE
  _fused_adam_ _fused_adamw_ _fused_adagrad_ _fused_sgd_ (written:self data:grads state...)
ASSIGN
  add_ (written) sum commonplace
  copy_ sub_ fill_ fill_diagonal_ zero_ set_ (written)
ORDER  # checks that the exporter adds
  _assert_async _assert_scalar _assert_tensor_metadata
  sym_constrain_range sym_constrain_range_for_size
OTHER
  argwhere nonzero nonzero_numpy nonzero_static where.default bincount bucketize histc histogram
    isin
  searchsorted _unique _unique2 unique_consecutive unique_dim diff gradient trapezoid combinations
  cross linalg_cross vander embedding_renorm _print _make_dep_token
  _functional_assert_async _functional_assert_scalar _functional_sym_constrain_range
  _functional_sym_constrain_range_for_size _linalg_check_errors
  cholesky_inverse cholesky_solve det inverse logdet slogdet svd pinverse triangular_solve
  linalg_cholesky linalg_cholesky_ex linalg_det _linalg_det linalg_eig linalg_eigh _linalg_eigh
  linalg_eigvals linalg_eigvalsh linalg_inv linalg_inv_ex linalg_lstsq linalg_lu linalg_lu_factor
  linalg_lu_factor_ex linalg_lu_solve linalg_pinv linalg_qr linalg_slogdet _linalg_slogdet
  linalg_solve linalg_solve_ex _linalg_solve_ex linalg_solve_triangular linalg_svd _linalg_svd
  linalg_svdvals _fft_c2c _fft_c2r _fft_r2c fft_fft fft_fft2 fft_fftn fft_fftshift fft_hfft fft_ifft
  fft_ifft2 fft_ifftn fft_ifftshift fft_ihfft fft_irfft fft_irfft2 fft_irfftn fft_rfft fft_rfft2
  fft_rfftn
  stft istft (data setting)
  affine_grid_generator
  affine_grid_generator_backward () gradient
"""

# Arithmetic on sizes, and on other plain numbers.
_PYTHON = """
SIZE
  operator.add operator.sub operator.mul operator.floordiv () commonplace
  operator.eq operator.ge operator.le () commonplace
  operator.and_ operator.or_ operator.gt operator.lt operator.ne operator.mod operator.neg
  operator.pos operator.pow operator.truediv operator.lshift operator.rshift operator.getitem
  math.ceil math.floor math.trunc torch.sym_float torch.sym_int torch.sym_ite torch.sym_max
  torch.sym_min torch.sym_not torch.sym_sum torch._sym_sqrt
"""

_HIGHER_ORDER = """
PRODUCT
  flex_attention (weight*3) takes_bodies flops=attention
  flex_attention_backward () gradient takes_bodies flops=2*attention
CALL
  wrap wrap_with_autocast wrap_with_set_grad_enabled invoke_subgraph hints_wrapper strict_mode
  tag_activation_checkpoint wrap_activation_checkpoint
CONTROL
  cond switch (setting) branches
  while_loop while_loop_stack_output scan associative_scan map_impl
UNKNOWN  # each runs an operator that an argument names
  auto_functionalized auto_functionalized_v2 with_effects run_and_save_rng_state
  run_with_rng_state
  out_dtype () wraps
"""

_LIBRARIES = """
POOLING
  torchvision.roi_align torchvision.roi_pool torchvision.ps_roi_align torchvision.ps_roi_pool
    (data setting)
CONVOLUTION
  torchvision.deform_conv2d (data weight data*2 weight) flops=convolution
CAST
  prims.convert_element_type
  quantized_decomposed.quantize_per_tensor (data scale...) quantises
  quantized_decomposed.quantize_per_channel (data scale...) quantises
  quantized_decomposed.dequantize_per_tensor (data scale...) dequantises
  quantized_decomposed.dequantize_per_channel (data scale...) dequantises
COMMUNICATION
  _c10d_functional.all_gather_into_tensor _c10d_functional.all_reduce _c10d_functional.broadcast
  _c10d_functional.all_to_all_single _c10d_functional.reduce_scatter_tensor
  _c10d_functional.wait_tensor
OTHER
  torchvision.nms
"""

TYPES = {"aten.": _ATEN, "higher_order.": _HIGHER_ORDER, "": _PYTHON + _LIBRARIES}
