export function open({ left, right }) {
  return { show: () => [left, right].forEach((pane) => pane.show({ paint: (view) => pane.paintCity(view) })) };
}
