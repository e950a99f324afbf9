//! The schedule. Times are typed as local ones, and the server reads them in the zone that the form names.

use holdfast_model::resources::{Day, TimeMode, WeeklyWindow};
use leptos::prelude::*;
use strum::VariantArray;

use super::PlanForm;
use crate::{components::*, pages::plans::parts::time_mode_label};

pub fn card(form: &PlanForm) -> AnyView {
    let PlanForm { time_mode, zone, start, end, windows, .. } = form.clone();
    let mode = move |&mode: &TimeMode| {
        view! {
            <Choice
                radio=true
                name="form[time_mode]"
                value=mode.to_string()
                checked=mode == time_mode
                label=time_mode_label(mode)
            />
        }
    };
    view! {
        <Card id="when" title="When">
            <div class="form p-4">
                <FieldGroup label="Schedule" path="timeMode">
                    <div class="choices sm:grid-cols-3">{TimeMode::VARIANTS.iter().map(mode).collect_view()}</div>
                </FieldGroup>
                <div class="form sm:grid-cols-2" hidden=time_mode != TimeMode::TimeRange>
                    <Field label="Starts" path="timeRange.startAt">
                        <Input name="form[start]" kind="datetime-local" value=start />
                    </Field>
                    <Field label="Ends" path="timeRange.endAt">
                        <Input name="form[end]" kind="datetime-local" value=end />
                    </Field>
                </div>
                <div hidden=time_mode != TimeMode::Recurring>
                    <FieldGroup label="Weekly windows" path="recurrence.windows">
                        {windows.into_iter().enumerate().map(window).collect_view()}
                        <button class="button justify-self-start" name="add_window" value="true">
                            <Icon glyph=Glyph::Plus />
                            "Add window"
                        </button>
                    </FieldGroup>
                </div>
                <div hidden=time_mode == TimeMode::Permanent>
                    <Field
                        label="Time zone"
                        path="recurrence.timeZone"
                        hint="The times above are read in this zone, whatever your browser’s."
                    >
                        <Input name="form[zone]" value=zone suggestions="zones" />
                    </Field>
                    <ZoneSuggestions />
                </div>
            </div>
        </Card>
    }
    .into_any()
}

fn window((index, window): (usize, WeeklyWindow)) -> impl IntoView {
    let edge = |edge: &str, (day_label, time_label): (&'static str, &'static str), day: Day, time: String| {
        let name = |part| format!("form[windows][{index}][{edge}{part}]");
        view! {
            <span class="flex gap-2">
                <Select
                    name=name("Day")
                    label=day_label
                    value=day.to_string()
                    options=options(Day::VARIANTS, Day::to_string)
                />
                <input type="time" name=name("Time") value=time aria-label=time_label />
            </span>
        }
    };
    view! {
        <div class="flex flex-wrap items-center gap-2" role="group" aria-label=format!("Window {}", index + 1)>
            {edge("start", ("Start day", "Start time"), window.start_day, window.start_time)}
            <span class="text-muted">"to"</span>
            {edge("end", ("End day", "End time"), window.end_day, window.end_time)}
            <button class="button" name="remove_window" value=index>
                "Remove"
            </button>
        </div>
    }
}
