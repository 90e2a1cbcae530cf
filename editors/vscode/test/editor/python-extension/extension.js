const { Uri, workspace } = require("vscode");

exports.activate = () => ({
  environments: {
    getActiveEnvironmentPath: (folder) => ({
      path: workspace.getConfiguration("python", folder).get("defaultInterpreterPath"),
    }),
    resolveEnvironment: async ({ path }) =>
      path ? { executable: { uri: Uri.file(path) } } : undefined,
    onDidChangeActiveEnvironmentPath: (listener) =>
      workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration("python") && listener(),
      ),
  },
});
