//! Hands the heavy operators of a graph to our kernels. Whatever is not taken stays with tract.

mod adopt;
mod fuse;
mod layout;
mod windows;

use tract_onnx::tract_core::internal::*;
use tract_transformers::ops::sdpa::Sdpa;

pub use fuse::fuse_and_pack;
pub use windows::spans;

/// What a rule answers: a change to the graph, or nothing.
type Patch = TractResult<Option<TypedModelPatch>>;

/// The same function, with its convolutions, dense layers and pooling on channels-last tensors, and
/// with a tap on every BatchNorm.
pub fn lower(mut model: TypedModel) -> TractResult<TypedModel> {
    // ONNX's Attention becomes its products and softmax, which have kernels and gradients.
    Rewriter::default()
        .with_rule_for("attention", |_, model, node, _, op: &Sdpa| {
            op.patch_sdpa(model, node)
        })
        .rewrite(&(), &mut model)?;
    model.prop_consts()?;
    let mut lowered = layout::translate(&model)?;
    drop(model);
    // tract's own pass recognises LayerNorm, GELU and SiLU however an exporter spelled them.
    lowered.declutter()?;
    adopt::elementwise(&mut lowered)?;
    fuse::fuse_affine(&mut lowered)?;
    Ok(lowered)
}
