//! Hands the heavy operators of a graph to our kernels. Whatever is not taken stays with tract.

mod adopt;
mod fuse;
mod layout;
mod windows;

use tract_onnx::tract_core::internal::*;

pub use fuse::fuse_and_pack;
pub use windows::spans;

/// The same function, with its convolutions, dense layers and pooling on channels-last tensors, and
/// with a tap on every BatchNorm.
pub fn lower(mut model: TypedModel) -> TractResult<TypedModel> {
    model.prop_consts()?;
    let mut lowered = layout::translate(&model)?;
    drop(model);
    // tract's own pass recognises LayerNorm, GELU and SiLU however an exporter spelled them.
    lowered.declutter()?;
    adopt::elementwise(&mut lowered)?;
    fuse::fuse_affine(&mut lowered)?;
    Ok(lowered)
}
