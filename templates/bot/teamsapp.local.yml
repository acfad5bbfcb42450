# yaml-language-server: $schema=https://aka.ms/m365-agents-toolkits/v1.11/yaml.schema.json
# The bot on this machine, in real Teams. F5 opens a dev tunnel, records it as BOT_DOMAIN, then runs this file.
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

  # A single-tenant bot cannot sign in without its service principal.
  - uses: aadApp/create
    name: Register the bot's Entra app
    with:
      name: teams-bot-${{TEAMSFX_ENV}}
      generateClientSecret: true
      generateServicePrincipal: true
      signInAudience: AzureADMyOrg
    writeToEnvironmentFile:
      clientId: BOT_ID
      clientSecret: SECRET_BOT_PASSWORD
      objectId: BOT_OBJECT_ID

  - uses: botFramework/create
    name: Point the bot at the tunnel
    with:
      botId: ${{BOT_ID}}
      name: "teams-bot"
      messagingEndpoint: https://${{BOT_DOMAIN}}/api/messages
      description: ""
      channels:
        - name: msteams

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

  - uses: file/createOrUpdateEnvironmentFile
    name: Write the settings for npm run dev:teams
    with:
      target: ./.localConfigs
      envs:
        PORT: 3978
        # Apart from the Playground's database, whose conversations do not exist in Teams.
        DATABASE_URL: file:.data/teams.db
        BOT_TYPE: SingleTenant
        CLIENT_ID: ${{BOT_ID}}
        CLIENT_SECRET: ${{SECRET_BOT_PASSWORD}}
        TENANT_ID: ${{TEAMS_APP_TENANT_ID}}
        BOT_DOMAIN: ${{BOT_DOMAIN}}
        TEAMS_APP_ID: ${{TEAMS_APP_ID}}
        TAB_CLIENT_ID: ${{TAB_CLIENT_ID}}
