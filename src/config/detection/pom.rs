//! Maven's `pom.xml`.

use roxmltree::{Document, Node, ParsingOptions};

#[derive(Default)]
pub struct Pom {
    pub artifact: Option<String>,
    pub description: Option<String>,
    /// Their folders, from the pom's own.
    pub modules: Vec<String>,
    /// Those that are built only under a profile.
    pub profile_modules: Vec<String>,
}

impl Pom {
    pub fn parse(text: &str) -> Result<Self, roxmltree::Error> {
        let options = || ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let escaped;
        let document = match Document::parse_with_options(text.trim_start(), options()) {
            // Maven knows HTML's entities, such as the `&oslash;` in an author's name. Here they stay as written.
            Err(roxmltree::Error::UnknownEntityReference(..)) => {
                escaped = text.trim_start().replace('&', "&amp;");
                Document::parse_with_options(&escaped, options())?
            }
            parsed => parsed?,
        };
        let project = document.root_element();
        let own = |name| children(project, &[name]).first().map(words).filter(|text| !text.is_empty());
        let profiles = children(project, &["profiles"]).into_iter().flat_map(|list| list.children());
        Ok(Self {
            artifact: own("artifactId"),
            description: own("description"),
            modules: modules(project),
            profile_modules: profiles.flat_map(modules).collect(),
        })
    }
}

fn children<'a, 'text>(parent: Node<'a, 'text>, names: &[&str]) -> Vec<Node<'a, 'text>> {
    parent.children().filter(|node| names.iter().any(|name| node.has_tag_name(*name))).collect()
}

/// An element's text, less comments and surplus spaces.
fn words(element: &Node) -> String {
    let texts = element.children().filter(Node::is_text).filter_map(|node| node.text());
    texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// What a project or a profile lists. Maven 4 calls them subprojects.
fn modules(parent: Node) -> Vec<String> {
    let listed = children(parent, &["modules", "subprojects"]).into_iter().flat_map(|list| list.children());
    listed.filter(Node::is_element).map(|module| words(&module).trim_end_matches("/pom.xml").into()).collect()
}
