use crate::finding::{Finding, Rule, Topic};
use crate::model::rollout::{ImageOffer, RolloutFacts, Size};
use crate::rules::check::Check;
use crate::text::escaped;

pub const RULE: &Rule = &Rule {
    code: "image-unusable",
    topic: Topic::Rollout,
    summary: "The image cannot be used there, or with that size",
    detail: "The image is not in that location, is deprecated, has a purchase plan that the \
        template does not name or terms that the subscription has not accepted, or has a \
        generation or an architecture that the size does not boot. CAPZ's default Linux image \
        is looked up too, from 1.31 on. An image that is named by its ID is not. It is read \
        only with `--azure`, and has not been run against Azure itself.",
    confirmed_by: None,
    remedy: "Name an image and a version that are in that location.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(|facts| Vec::from_iter(check(facts)))];

fn check(facts: &RolloutFacts) -> Option<Finding> {
    let vm = facts.vm?;
    let offer = facts.offer?;
    let (image, found) = offer.image.as_ref()?;
    let finding = match found {
        None => RULE.error(
            "absent",
            format!("Azure has no {image} in {}", escaped(&offer.location)),
        ),
        Some(found) if found.is_deprecated => RULE.error(
            "deprecated",
            format!("Azure no longer makes VMs from the {image}"),
        ),
        Some(found) if found.needs_plan && !image.has_plan() => RULE
            .error(
                "plan",
                format!("The {image} has a purchase plan, and the template names none"),
            )
            .with_remedy("Set thirdPartyImage for a marketplace image, or `plan` for a gallery's."),
        Some(found) if found.are_terms_accepted == Some(false) => RULE
            .error(
                "terms",
                format!("The subscription has not accepted the terms of the {image}"),
            )
            .with_remedy("Run `az vm image terms accept` for it."),
        Some(found) => {
            let size = offer.size.as_ref()?.as_ref()?;
            let (case, kind) = misfit(found, size)?;
            RULE.error(
                case,
                escaped(&format!(
                    "Size {} does not boot the {image}, which is {kind}",
                    size.name
                )),
            )
            .with_remedy("Choose another size, or an image that is built for this one.")
        }
    };
    Some(finding.held_by(format!("{}, image", vm.id)))
}

/// What the image is, that the size cannot boot.
fn misfit(image: &ImageOffer, size: &Size) -> Option<(&'static str, String)> {
    if let (Some(own), Some(wanted)) = (&image.architecture, &size.architecture)
        && !own.eq_ignore_ascii_case(wanted)
    {
        return Some(("architecture", format!("for {own}")));
    }
    let generation = image
        .generation
        .as_ref()
        .filter(|_| !size.generations.is_empty())?;
    (!size.generations.contains(generation))
        .then(|| ("generation", format!("of generation {generation}")))
}
