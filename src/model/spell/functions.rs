//! Puts the body of each of a file's own functions in the place of its calls.

use tract_onnx::pb::{FunctionProto, GraphProto, ModelProto, NodeProto};
use tract_onnx::tract_hir::internal::*;

const DEEPEST: usize = 32;

struct Inliner<'a> {
    functions: &'a [FunctionProto],
    calls: usize,
    /// How many more nodes may be written.
    room: usize,
}

/// Stops with an error at `most` nodes.
pub fn inline(model: &mut ModelProto, most: usize) -> TractResult<()> {
    let functions = std::mem::take(&mut model.functions);
    let Some(graph) = model.graph.as_mut().filter(|_| !functions.is_empty()) else {
        return Ok(());
    };
    for opset in functions.iter().flat_map(|function| &function.opset_import) {
        if (model.opset_import.iter()).all(|known| known.domain != opset.domain) {
            model.opset_import.push(opset.clone());
        }
    }
    let mut inliner = Inliner {
        functions: &functions,
        calls: 0,
        room: most,
    };
    inliner.expand(&mut graph.node, 0)
}

impl Inliner<'_> {
    fn expand(&mut self, nodes: &mut Vec<NodeProto>, depth: usize) -> TractResult<()> {
        ensure!(depth <= DEEPEST, "they call each other over {DEEPEST} deep");
        for mut node in std::mem::take(nodes) {
            let called = self.functions.iter().find(|function| {
                function.name() == node.op_type && function.domain() == node.domain
            });
            let Some(function) = called else {
                for inner in node.attribute.iter_mut().filter_map(|it| it.g.as_mut()) {
                    self.expand(&mut inner.node, depth + 1)?;
                }
                nodes.push(node);
                continue;
            };
            let room = self.room.checked_sub(function.node.len().max(1));
            (self.room, self.calls) = (room.context("they have too many nodes")?, self.calls + 1);
            let call = Call {
                node: &node,
                function,
                number: self.calls,
            };
            let mut body = function.node.clone();
            body.iter_mut().try_for_each(|inner| call.bind(inner))?;
            self.expand(&mut body, depth + 1)?;
            nodes.extend(body);
        }
        Ok(())
    }
}

struct Call<'a> {
    node: &'a NodeProto,
    function: &'a FunctionProto,
    number: usize,
}

impl Call<'_> {
    fn rename(&self, name: &mut String) {
        let place = |names: &[String]| names.iter().position(|formal| formal == name);
        let output = place(&self.function.output).and_then(|at| self.node.output.get(at));
        *name = match (place(&self.function.input), output) {
            _ if name.is_empty() => return,
            (Some(at), _) => self.node.input.get(at).cloned().unwrap_or_default(),
            (_, Some(output)) if !output.is_empty() => output.clone(),
            _ => format!("{name}#call{}", self.number),
        };
    }

    fn bind(&self, node: &mut NodeProto) -> TractResult<()> {
        (node.input.iter_mut().chain(&mut node.output)).for_each(|name| self.rename(name));
        for mut attribute in std::mem::take(&mut node.attribute) {
            let wanted = std::mem::take(&mut attribute.ref_attr_name);
            if wanted.is_empty() {
                attribute
                    .g
                    .iter_mut()
                    .try_for_each(|it| self.bind_all(it))?;
                node.attribute.push(attribute);
            } else if let Some(given) = self.node.attribute.iter().find(|it| it.name == wanted) {
                let name = std::mem::replace(&mut attribute, given.clone()).name;
                attribute.name = name;
                node.attribute.push(attribute);
            } else {
                // An attribute with a default is not in this list, and tract does not read defaults.
                ensure!(
                    self.function.attribute.contains(&wanted),
                    "“{}” relies on the default of {wanted}",
                    self.function.name()
                );
            }
        }
        Ok(())
    }

    fn bind_all(&self, graph: &mut GraphProto) -> TractResult<()> {
        let values = graph.input.iter_mut().chain(&mut graph.output);
        values.for_each(|value| self.rename(&mut value.name));
        (graph.initializer.iter_mut()).for_each(|tensor| self.rename(&mut tensor.name));
        graph.node.iter_mut().try_for_each(|node| self.bind(node))
    }
}
