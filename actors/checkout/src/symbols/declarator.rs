//! The name inside a declarator of C or C++, such as `*Parser::parse(int)`.

use std::ops::Range;

use tree_sitter::Node;

pub(super) struct Declared {
    /// With any class before it.
    pub name: Range<usize>,
    /// A pointer to a function is none.
    pub is_function: bool,
}

pub(super) fn declared(mut node: Node) -> Option<Declared> {
    let (mut start, mut is_function) = (None, false);
    loop {
        let inner = match node.kind() {
            "qualified_identifier" => {
                start.get_or_insert(node.start_byte());
                node.child_by_field_name("name")
            }
            "operator_cast" => {
                let end = node.child_by_field_name("declarator")?.start_byte();
                return Some(Declared { name: start.unwrap_or(node.start_byte())..end, is_function: true });
            }
            "template_function" | "template_type" | "template_method" => node.child_by_field_name("name"),
            "attributed_declarator" => node.named_child(0),
            kind if kind.ends_with("_declarator") => {
                is_function = kind == "function_declarator" || (is_function && kind == "parenthesized_declarator");
                node.child_by_field_name("declarator").or_else(|| node.named_children(&mut node.walk()).last())
            }
            _ => return Some(Declared { name: start.unwrap_or(node.start_byte())..node.end_byte(), is_function }),
        };
        node = inner?;
    }
}
