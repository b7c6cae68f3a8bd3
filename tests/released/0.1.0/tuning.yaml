# Kiln's tuning records. A rewrite keeps each note, but no comment.
format: 1
tuned:
- model: "AMD EPYC"
  target: "cpu"
  level: "generic"
  records:
  - problem: "batchnorm_bwd x=f32:4x16x14x14 dy=f32:4x16x14x14 scale=f32:16 dx=f32:4x16x14x14 dscale=f32:16 dbias=f32:16 reduce=0,2,3 stats=recompute"
    instance: "batchnorm_bwd_cpu_tiled_f32_vk"
    time_us: 17.245
  - problem: "batchnorm_fwd x=f32:4x16x14x14 scale=f32:16 bias=f32:16 y=f32:4x16x14x14 mean=f32:16 inv_std=f32:16 reduce=0,2,3"
    instance: "batchnorm_fwd_cpu_tiled_f32_vk"
    time_us: 12.773
  - problem: "batchnorm_infer x=f32:4x16x14x14 scale=f32:16 bias=f32:16 mean=f32:16 var=f32:16 y=f32:4x16x14x14 reduce=0,2,3"
    instance: "batchnorm_infer_cpu_tiled_f32_vk"
    time_us: 9.522
  - problem: "conv_bwd_data dy=f32:2x32x14x14 w=f32:32x16x3x3 dx=f32:2x16x14x14 stride=1,1 dilation=1,1 pad_lo=1,1 pad_hi=1,1 groups=1"
    instance: "conv_bwd_data_cpu_packed_f32_m6x2_t1024x128x256"
    time_us: 126.452
  - problem: "conv_bwd_weight x=f32:2x16x14x14 dy=f32:2x32x14x14 dw=f32:32x16x3x3 stride=1,1 dilation=1,1 pad_lo=1,1 pad_hi=1,1 groups=1"
    instance: "conv_bwd_weight_cpu_general"
    time_us: 119.387
  - problem: "conv_fwd x=f32:2x16x14x14 w=f32:32x16x3x3 y=f32:2x32x14x14 stride=1,1 dilation=1,1 pad_lo=1,1 pad_hi=1,1 groups=1"
    instance: "conv_fwd_cpu_packed_f32_m6x2_t1024x128x256"
    time_us: 117.636
  - problem: "elementwise fn=add a=f32:64x256 b=f32:256 y=f32:64x256"
    instance: "elementwise_cpu_stream_add_f32_p256_nt"
    time_us: 5.769
  - problem: "elementwise fn=scale x=f32:8x32x14x14 y=f32:8x14x14x32 perm=0,2,3,1"
    instance: "elementwise_cpu_tiled_scale_f32_t128x128"
    time_us: 18.732
  - problem: "gemm a=f32:1x256 b=f32:256x128 d=f32:1x128"
    instance: "gemm_cpu_skinny_f32_bn_m6x2_l16"
    time_us: 8.168
  - problem: "gemm a=f32:96x64 b=f32:64x80 d=f32:96x80"
    instance: "gemm_cpu_packed_f32_m4x3_t1024x192x256"
    time_us: 25.062
