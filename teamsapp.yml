# yaml-language-server: $schema=https://aka.ms/m365-agents-toolkits/v1.11/yaml.schema.json
# The bot in Azure: `atk provision`, `atk deploy` and `atk publish`, each with `--env dev`.
version: v1.11

environmentFolderPath: ./env

provision:
  - uses: teamsApp/create
    name: Register the Teams app
    with:
      name: teams-bot${{APP_NAME_SUFFIX}}
    writeToEnvironmentFile:
      teamsAppId: TEAMS_APP_ID

  - uses: aadApp/create
    name: "Tab: register its Entra app"
    with:
      name: teams-bot-tab-${{TEAMSFX_ENV}}
      generateClientSecret: false
      generateServicePrincipal: true
      signInAudience: AzureADMyOrg
    writeToEnvironmentFile:
      clientId: TAB_CLIENT_ID
      objectId: TAB_OBJECT_ID

  # The template's outputs become BOT_ID, BOT_DOMAIN, BOT_TENANT_ID and AZURE_APP_SERVICE_RESOURCE_ID.
  - uses: arm/deploy
    name: Create the Azure resources
    with:
      subscriptionId: ${{AZURE_SUBSCRIPTION_ID}}
      resourceGroupName: ${{AZURE_RESOURCE_GROUP_NAME}}
      templates:
        - path: ./infra/azure.bicep
          parameters: ./infra/azure.parameters.json
          deploymentName: bot
      bicepCliVersion: v0.29.47

  - uses: aadApp/update
    name: "Tab: set up single sign-on"
    with:
      manifestPath: ./aad.manifest.json
      outputFilePath: ./appPackage/build/aad.manifest.${{TEAMSFX_ENV}}.json

  - uses: teamsApp/zipAppPackage
    name: Build the app package
    with:
      manifestPath: ./appPackage/manifest.json
      outputZipPath: ./appPackage/build/appPackage.${{TEAMSFX_ENV}}.zip
      outputFolder: ./appPackage/build

  - uses: teamsApp/validateAppPackage
    name: Validate the app package
    with:
      appPackagePath: ./appPackage/build/appPackage.${{TEAMSFX_ENV}}.zip

  - uses: teamsApp/update
    name: Upload the app package to the Developer Portal
    with:
      appPackagePath: ./appPackage/build/appPackage.${{TEAMSFX_ENV}}.zip

deploy:
  - uses: cli/runNpmCommand
    name: Install dependencies
    with:
      args: install --include=dev --no-audit --no-fund

  - uses: cli/runNpmCommand
    name: Bundle the bot
    with:
      args: run build

  # Only the bundle is uploaded: no env file, database or native module.
  - uses: azureAppService/zipDeploy
    name: Upload the bundle
    with:
      artifactFolder: ./dist
      resourceId: ${{AZURE_APP_SERVICE_RESOURCE_ID}}

publish:
  - uses: teamsApp/zipAppPackage
    name: Build the app package
    with:
      manifestPath: ./appPackage/manifest.json
      outputZipPath: ./appPackage/build/appPackage.${{TEAMSFX_ENV}}.zip
      outputFolder: ./appPackage/build

  - uses: teamsApp/validateAppPackage
    name: Validate the app package
    with:
      appPackagePath: ./appPackage/build/appPackage.${{TEAMSFX_ENV}}.zip

  - uses: teamsApp/update
    name: Upload the app package to the Developer Portal
    with:
      appPackagePath: ./appPackage/build/appPackage.${{TEAMSFX_ENV}}.zip

  - uses: teamsApp/publishAppPackage
    name: Submit the app to your Teams admin
    with:
      appPackagePath: ./appPackage/build/appPackage.${{TEAMSFX_ENV}}.zip
    writeToEnvironmentFile:
      publishedAppId: TEAMS_APP_PUBLISHED_APP_ID

  - uses: arm/deploy
    name: "Tab: point the links in cards at the published app"
    with:
      subscriptionId: ${{AZURE_SUBSCRIPTION_ID}}
      resourceGroupName: ${{AZURE_RESOURCE_GROUP_NAME}}
      templates:
        - path: ./infra/tab-links.bicep
          parameters: ./infra/tab-links.parameters.json
          deploymentName: tab-links
      bicepCliVersion: v0.29.47
